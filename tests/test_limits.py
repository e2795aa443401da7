"""A small file that expands hugely, or refers to itself, costs no more than a limit that the message names."""

import json
import re
import struct
import subprocess
import zlib

import pytest

from bundles import bundle
from corrupt_images import caps
from harness import DEMO, SAMPLES, TOOL, document, only_method, run
from pe import Pe

IMPORTS, ENTRY_POINTS, COMPONENTS = 101, 103, 115


def capped(*arguments):
    """The messages of a run that has 2 GB, and many times the processor time that it needs."""
    process = subprocess.run([*caps(40), TOOL, *map(str, arguments)], stdout=subprocess.DEVNULL,
                             stderr=subprocess.PIPE, text=True)
    assert process.returncode in (1, 2) and "out of memory" not in process.stderr, process.stderr[-500:]
    return process.stderr


def append(pe, data):
    """Adds to the last section, and returns the address."""
    header = pe.section_headers[-1]
    rva, size, offset = pe.get("III", header + 12)
    pe.data[offset + size:] = data
    pe.put("III", header + 8, size + len(data), rva, size + len(data))
    return rva + size


def replace_section(pe, section, data):
    return pe.put("II", pe.r2r_section_entry(section) + 4, append(pe, data), len(data))


def native(number):
    return b"\x0f" + struct.pack("<I", number)


def compressed(number):
    return struct.pack(">I", 0xC0000000 | number)


def entry_points(count, function):
    """One block of 16 entries, which every block of the array is."""
    def tree(depth):
        return native((5 + len(tree(depth - 1))) << 2 | 3) + 2 * tree(depth - 1) if depth else native(function << 1)
    blocks = count // 16
    return native(count << 2 | 2) + struct.pack("<I", 4 * blocks) * blocks + tree(4)


def with_cells(signature, count):
    """An image whose only import section has `count` cells of one signature."""
    pe = Pe(DEMO)
    table = append(pe, struct.pack("<I", append(pe, signature)) * count)
    return replace_section(pe, IMPORTS, struct.pack("<IIHBBII", table, 4 * count, 0, 0, 4, table, 0))


def type_cell(type_signature):
    return b"\x10" + type_signature


def function_pointer(parameters):
    return b"\x1b\0" + compressed(parameters) + b"\x16" * (parameters + 1)


@pytest.mark.parametrize("signature, count, message", [
    (type_cell(b"\x1d" * 200 + b"\x08"), 1, "nests types past the limit of 128"),
    (type_cell(function_pointer(20000)), 1, "more types than the limit of 16384"),
    (type_cell(function_pointer(4000)), 1, "a name is longer than the limit of 65536 bytes"),
    (type_cell(function_pointer(2500)), 3000, "add up to more than the limit of 64 MiB"),
], ids=["deep", "wide", "long", "shared"])
def test_names(tmp_path, signature, count, message):
    assert message in capped("dump", with_cells(signature, count).save(tmp_path / "Big.dll"), "--section", "imports")


def test_a_type_that_is_made_of_itself(tmp_path):
    pe = with_cells(type_cell(b"\x12\x06"), 1)
    # Every TypeSpec of a class with one argument becomes an array of the first TypeSpec.
    pe.data = re.sub(rb"\x05\x15\x12.\x01.", b"\x05\x1d\x1d\x1d\x12\x06", pe.data, flags=re.DOTALL)
    image = pe.save(tmp_path / "Circle.dll")
    assert "a name nests types past the limit of 128" in capped("dump", image, "--section", "imports")


def test_entry_points_that_are_all_one_block(tmp_path):
    image = replace_section(Pe(DEMO), ENTRY_POINTS, entry_points(1 << 16, 5)).save(tmp_path / "Many.dll")
    assert "lists more methods than its bytes can hold" in capped("methods", image)


@pytest.mark.parametrize("command", ["disasm", "dump"])
def test_methods_that_all_share_one_large_body(tmp_path, command):
    pe, size = Pe(DEMO), 1 << 16
    function = only_method("dump", DEMO, "Flow.Regions")["functions"][0]["index"]
    code = append(pe, (b"\x48\xb8" + bytes(8)) * (size // 10))
    pe.put("II", pe.r2r_section(102) + 12 * function, code, code + size // 10 * 10)
    image = replace_section(pe, ENTRY_POINTS, entry_points(1 << 16, function) + bytes(1 << 16))
    assert "its methods expand past the limit of 34 MiB" in capped(command, image.save(tmp_path / "Shared.dll"), "-j1")


def test_components_that_all_claim_the_whole_file(tmp_path):
    pe = Pe(SAMPLES / "composite/Shop.r2r.dll")
    size, rva = pe.get("II", pe.section_headers[0] + 8)
    table = append(pe, struct.pack("<II", 0, 1000) + struct.pack("<III", 999, rva, size) * 1000)
    image = pe.put("I", pe.r2r_section(COMPONENTS) + 8, table).save(tmp_path / "Shop.r2r.dll")
    assert "components whose tables are larger than the file" in capped("methods", image)


def test_counts_in_headers(tmp_path):
    pe = Pe(DEMO)
    assert "past the limit of 1000" in capped("dump", pe.put("I", pe.r2r_header() + 12, 1001).save(tmp_path / "A.dll"))
    image = replace_section(Pe(DEMO), IMPORTS, bytes(20 * 65)).save(tmp_path / "B.dll")
    assert "more than the limit of 64" in capped("methods", image)


def test_diagnostics_past_the_limit_are_counted(tmp_path):
    image = with_cells(b"\x10\xff", 5000).save(tmp_path / "Noisy.dll")
    result = run("dump", image, "--section", "imports", "--format", "json", status=2)
    assert result.stderr.splitlines()[1000:] == ["r2rscope: 4000 more problems are past the limit of 1000"]
    assert len(json.loads(result.stdout)["diagnostics"]) == 1001


def saved_bundle(path, members):
    path.write_bytes(bundle(members))
    return path


def test_bundles_that_claim_to_unpack_hugely(tmp_path):
    packed, good = zlib.compress(bytes(1 << 20))[2:-4], (b"Demo.dll", DEMO.read_bytes(), 0)
    for size, message in [(2 << 30, "past the limit of 1024 MiB"), (1 << 30, "does not unpack to")]:
        app = saved_bundle(tmp_path / "app", [(b"Bomb.dll", packed, size), good])
        result = document("methods", app, status=2)
        assert message in result["diagnostics"][0]["message"] and len(result["methods"]) == 48
    assert "limit of 4096 MiB" in capped("methods", saved_bundle(tmp_path / "app", [(b"a", packed, 1 << 30)] * 5))


@pytest.mark.parametrize("options", [[], ["--as", "r2rmap"]])
def test_no_name_in_a_bundle_leads_out_of_the_output_folder(tmp_path, options):
    names = [b"../../Up.dll", bytes(tmp_path / "Root.dll"), b"..", b"a/..", b"sub/", b"..\\Back.dll", b"kept\0.dll"]
    (tmp_path / "out/app").mkdir(parents=True)
    (tmp_path / "out/app/kept").write_text("mine")
    app = saved_bundle(tmp_path / "app", [(name[:127], DEMO.read_bytes(), 0) for name in names])
    run("export", app, "-o", tmp_path / "out", *options, status=None)
    written = {path for path in tmp_path.rglob("*") if path.is_file()} - {app, tmp_path / "out/app/kept"}
    assert all(path.is_relative_to(tmp_path / "out/app") for path in written) and len(written) >= len(names) - 2
    assert (tmp_path / "out/app/kept").read_text() == "mine"
