"""The committed capture, which every release must open, and the JIT's notation for images. These need no runtime."""

import json
import random
import re

import pytest

from harness import DEMO, SAMPLES, document, only_method, run, text

FIXTURE = SAMPLES / "captures/Shelf-1.capture"
HEADER_SIZE = 10
BODY = 6


def number(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def split(data):
    """The tags and contents of records or fields, as docs/capture-format.md has them."""
    position = 0

    def read():
        nonlocal position
        byte, position = data[position], position + 1
        return byte if byte < 0x80 else byte & 0x7F | read() << 7

    while position < len(data):
        tag, size = read(), read()
        yield tag, data[position:position + size]
        position += size


def join(parts):
    return b"".join(number(tag) + number(len(contents)) + contents for tag, contents in parts)


def rewritten(folder, change_fields=lambda fields: fields, change_records=lambda records: records):
    data = FIXTURE.read_bytes()
    records = [(tag, join(change_fields(dict(split(contents))).items()) if tag == BODY else contents)
               for tag, contents in split(data[HEADER_SIZE:])]
    (folder / "changed.capture").write_bytes(data[:HEADER_SIZE] + join(change_records(records)))
    return folder / "changed.capture"


def test_the_first_format_still_opens():
    (file,) = document("info", FIXTURE)["files"]
    assert (file["kind"], file["capture_version"], file["runtime"], file["bodies"]) == ("capture", 1, "10.0.12", 7)
    assert re.search(r"FullOpts +int Store.Program.Longest<int>\(System.Collections.Generic.List<int\[\]> rows\)",
                     text("methods", FIXTURE, "Longest<T>"))
    listing = text("disasm", FIXTURE)
    for line in ["; INL04 @ 0x000[E-] <- INL02 @ 0x00E[E-] <- INLRT @ 0x00C[E-]  Shelf.cs:35",
                 "; gcrRegs -[rax] +[r14]",
                 "call  [Store.Shelf.Move(int[], int, int)]", "; catch System.IndexOutOfRangeException (EH#0)",
                 "; UWOP_PUSH_NONVOL rbp", "; rdi = shelf, rsi = index", " = longest", "; case 4: L", "; 2.5"]:
        assert line in listing
    assert re.search(r"IP Mappings:\n +Native Offset: 0x2C, INL02 @ 0x000\[E-\] <- INLRT @ 0x00C\[E-\]",
                     text("dump", FIXTURE, "ToArray"))


def test_the_fixture_holds_no_path():
    texts = [contents for tag, contents in split(FIXTURE.read_bytes()[HEADER_SIZE:]) if tag == 2]
    assert b"Shelf.cs" in texts and not any(b"/" in each or b"\\" in each for each in texts)


def test_symbolize_takes_an_rva_or_the_address_in_the_process():
    method = only_method("dump", FIXTURE, "ToArray")
    found = document("symbolize", FIXTURE, f"{method['rva'] + 0x2C:x}", f"{method['address'] + 0x2C:x}")["addresses"]
    assert [(each["name"], each["il"], each["line"]) for each in found] == [("Store.Shelf.ToArray()", 0xC, 21)] * 2


def test_symbolize_gives_the_inlinees_at_an_address():
    listing = text("disasm", FIXTURE, "ToArray")
    rva = re.search(r"^; INL05 @.*\n(?:;.*\n)*(\w+) ", listing, re.M)[1]
    (found,) = document("symbolize", FIXTURE, rva)["addresses"]
    # The lines are those of tests/programs/Shelf.cs.
    assert [(each["name"], each["line"]) for each in [*found["inlined"], found]] == [
        ("Store.Shelf.Scramble(int)", 42), ("Store.Shelf.Sign(int[])", 35), ("Store.Shelf.CopyTo(int[])", 29),
        ("Store.Shelf.ToArray()", 21)]
    assert re.search(r"  inlined: Store.Shelf.Scramble\(int\) \S*Shelf.cs:42 <- ", text("symbolize", FIXTURE, rva))
    start = only_method("dump", FIXTURE, "ToArray")["rva"]
    assert "inlined" not in document("symbolize", FIXTURE, f"{start:x}")["addresses"][0]


def test_either_notation_for_either_input():
    assert "; IL_000c  Shelf.cs:21\n" in (plain := text("disasm", FIXTURE, "ToArray", "--offsets", "il"))
    assert "INL" not in plain
    bounds = [each for each in only_method("dump", DEMO, "Flow.Regions")["bounds"] if each["il"] >= 0]
    listing = text("disasm", DEMO, "Flow.Regions", "--offsets", "jit")
    marks = re.findall(r"^; INLRT @ 0x(\w{3})\[([E-])[C-]\]", listing, re.M)
    assert {int(il, 16) for il, _ in marks} == {each["il"] for each in bounds}
    assert {(int(il, 16), flag == "E") for il, flag in marks} <= {
        (each["il"], each["source"] & 2 > 0) for each in bounds}


@pytest.mark.parametrize("image", [DEMO, SAMPLES / "composite/Shop.r2r.dll", SAMPLES / "cross-module/Shop.dll"])
def test_an_image_lists_the_inlinees_of_its_tables(image):
    options = ["-r", SAMPLES / "il"]
    sections = document("dump", image, "--section", "inlining", *options)["sections"]
    stored = {entry["inlinee"] for section in sections for entry in section["entries"]}
    listed = set(re.findall(r"^; Inlined: (.*)", text("disasm", image, "--offsets", "jit", *options), re.M))
    assert listed == stored and listed
    assert "Inlined" not in text("disasm", image, *options)


@pytest.mark.parametrize("file, tier", [(FIXTURE, "FullOpts"), (DEMO, "ReadyToRun")])
def test_dasm_has_the_lines_that_jit_analyze_reads(file, tier):
    listing, methods = text("disasm", file, "--format", "dasm"), document("disasm", file)["methods"]
    assert re.findall(r"^; Assembly listing for method (.*)", listing, re.M) == [
        f"{each['name']} ({tier})" for each in methods]
    footers = re.findall(r"^; Total bytes of code (\d+), prolog size (\d+), instruction count (\d+) for method (.*)",
                         listing, re.M)
    assert [(int(size), int(count), name) for size, _, count, name in footers] == [
        (each["size"], len(each["instructions"]), f"{each['name']} ({tier})") for each in methods]
    assert "0x7f" not in re.sub(r"0x7f+\b", "", listing)
    assert [int(prolog) for _, prolog, _, _ in footers] == [
        each["functions"][0]["unwind"]["prolog_size"] for each in document("dump", file)["methods"]]


def test_records_and_fields_of_a_later_release_are_skipped(tmp_path):
    later = rewritten(tmp_path, lambda fields: {900: b"new", **fields}, lambda records: [(900, b"new"), *records])
    assert text("disasm", later) == text("disasm", FIXTURE)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "later").write_bytes(FIXTURE.read_bytes().replace(b"\n\1\0", b"\n\2\0", 1))
    assert document("methods", tmp_path / "later", status=2)["diagnostics"][0]["code"] == "newer-version"


def test_bodies_that_are_far_apart_or_overlap_read_the_same(tmp_path):
    addresses = iter([1 << 32, 1 << 32, (1 << 33) - 8, 1 << 41, 1 << 46, 1 << 47, (1 << 64) - 1])
    moved = rewritten(tmp_path, lambda fields: fields | {2: number(next(addresses))})
    assert text("disasm", moved, "--naked") == text("disasm", FIXTURE, "--naked")


def test_a_position_that_is_not_known_and_names_that_are_not_text(tmp_path):
    def forget(fields):
        inlines = bytearray(fields[12])
        if len(inlines) == 6 * 20:
            inlines[2 * 20 + 8:2 * 20 + 16] = b"\xff" * 8
            inlines[5 * 20 + 4:5 * 20 + 16] = b"\xff" * 12
        return fields | {12: bytes(inlines)}

    def add_escapes(records):
        return [(tag, contents + b"\x1b" if tag == 2 else contents) for tag, contents in records]

    listing = text("disasm", rewritten(tmp_path, forget, add_escapes))
    assert "; INL02 @ 0x000[E-] <- INLRT @ ???  " in listing and "; INL05 @ 0x000[E-] <- ???  " in listing
    assert "\x1b" not in listing


def test_a_cut_capture_says_so_and_shows_what_is_there(tmp_path):
    (tmp_path / "cut").write_bytes(FIXTURE.read_bytes()[:-20])
    assert len(document("disasm", tmp_path / "cut", status=2)["methods"]) == 6


def test_damage_never_crashes(tmp_path):
    choose = random.Random(7)
    for _ in range(60):
        data = bytearray(FIXTURE.read_bytes())
        for _ in range(choose.choice([1, 4, 30])):
            data[choose.randrange(HEADER_SIZE, len(data))] = choose.choice([0, 1, 0x7F, 0xFF, choose.randrange(256)])
        (tmp_path / "damaged").write_bytes(data)
        for command in ("disasm", "dump"):
            result = run(command, tmp_path / "damaged", "--format", "json", status=None)
            assert result.returncode == (2 if json.loads(result.stdout)["diagnostics"] else 0)


def test_addresses_of_the_process():
    method = only_method("dump", FIXTURE, "Shelf.ToArray")
    address, name = method["address"] + 4, "Store.Shelf.ToArray()+0x4"
    assert address >> 32 and only_method("disasm", FIXTURE, "--rva", hex(address))["name"] == method["name"]
    assert "no captured method holds" in run("disasm", FIXTURE, "--rva", hex(address + 2**36), status=1).stderr
    assert name in text("symbolize", FIXTURE, hex(address))
    assert name in text("symbolize", FIXTURE, "--base", "500000000", hex(0x500000000 + method["rva"] + 4))
    assert name not in text("symbolize", FIXTURE, "--base", "500000000", hex(address))


def test_it_has_no_sections():
    assert "has no sections" in run("dump", FIXTURE, "--section", "all", status=2).stderr


def test_the_second_fixture_keeps_the_names_of_addresses():
    held = SAMPLES / "captures/Held-2.capture"
    assert [line["target"] for line in only_method("disasm", held, "Uses.Text")["instructions"]] == ['"alpha"', None]
    assert "typeof(Held.Line)" in text("disasm", held, "Uses.Kind")
    assert re.search(r"#addr +; typeof\(Held.Line\)", text("disasm", held, "Uses.Kind", "--naked"))
    assert "$typeof(Held.Line), %r" in text("disasm", held, "Uses.Kind", "--syntax", "att")
    assert "0x7" in text("disasm", held, "Uses.Text", "--no-names").split("mov")[1]
