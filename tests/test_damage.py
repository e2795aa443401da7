"""Damage is never silent and never total."""

import json
import random
import re

import pytest

from harness import DEMO, document, only_method, run, text
from pe import Pe

METHOD_COUNT = 48
REGIONS = "int Demo.Flow.Regions(string text)"


def first_function():
    return only_method("dump", DEMO, "Flow.Regions")["functions"][0]


def one_complaint(pe, folder):
    image = pe.save(folder / "Damaged.dll")
    (line,) = run("disasm", image, status=2).stderr.splitlines()
    assert line.startswith(f"r2rscope: {image}: ")
    return line, document("dump", image, status=2)


def test_a_damaged_unwind_record_names_the_file_the_method_the_structure_and_the_offset(tmp_path):
    pe = Pe(DEMO)
    offset = pe.offset(first_function()["unwind"]["rva"])
    line, result = one_complaint(pe.put("B", offset, 0xFF), tmp_path)
    assert f": {REGIONS}: unwind info at offset {offset:#x}: " in line
    assert len(result["methods"]) == METHOD_COUNT
    assert [each["code"] for each in result["diagnostics"]] == ["damaged"]


def test_a_method_whose_code_is_lost_costs_only_that_method(tmp_path):
    pe = Pe(DEMO)
    line, result = one_complaint(pe.put("II", pe.r2r_section(102) + 12 * first_function()["index"], 1 << 30, 1 << 31),
                                 tmp_path)
    assert REGIONS in line
    assert result["methods"] == [each for each in document("dump", DEMO)["methods"] if each["name"] != REGIONS]


def test_damaged_debug_info_costs_only_that_table(tmp_path):
    stored = bytes.fromhex(only_method("dump", DEMO, "Flow.Regions", "--raw")["raw_debug_info"])
    line, result = one_complaint(Pe(DEMO).replace(stored, b"\xff" * len(stored)), tmp_path)
    assert "debug info at offset" in line
    (method,) = (each for each in result["methods"] if each["name"] == REGIONS)
    assert (method["bounds"], len(method["eh"]), len(method["functions"])) == ([], 3, 5)


def test_a_cut_file_says_so_and_shows_what_is_there(tmp_path):
    (tmp_path / "Cut.dll").write_bytes(DEMO.read_bytes()[:-400])
    result = document("disasm", tmp_path / "Cut.dll", status=2)
    assert "cut short" in result["diagnostics"][0]["message"]
    assert len(result["methods"]) == METHOD_COUNT


def test_a_newer_major_version_is_reported_and_a_newer_minor_is_not(tmp_path):
    pe = Pe(DEMO)
    run("disasm", pe.put("HH", pe.r2r_header() + 4, 26, 9).save(tmp_path / "Minor.dll"))
    line, result = one_complaint(pe.put("HH", pe.r2r_header() + 4, 99, 0), tmp_path)
    assert "version 99.0 is newer" in line
    assert (result["diagnostics"][0]["code"], len(result["methods"])) == ("newer-version", METHOD_COUNT)


def test_tables_in_a_layout_other_than_the_versions_do_not_pass_as_read(tmp_path):
    pe = Pe(DEMO)
    result = document("dump", pe.put("HH", pe.r2r_header() + 4, 10, 1).save(tmp_path / "Relabelled.dll"), status=2)
    assert len(result["diagnostics"]) > METHOD_COUNT / 2


def test_an_unknown_section_is_listed_and_not_fatal(tmp_path):
    pe = Pe(DEMO)
    image = pe.put("I", pe.r2r_section_entry(108), 999).save(tmp_path / "Future.dll")
    assert re.search(r"Id: 999, .*, Unknown\n", text("info", image))
    assert document("dump", image, "--section", "999")["sections"][0]["raw"] != ""
    assert text("disasm", image) == text("disasm", DEMO)


def test_an_unknown_machine_is_named(tmp_path):
    pe = Pe(DEMO)
    image = pe.put("H", pe.machine_at, 0x1234).save(tmp_path / "Other.dll")
    assert document("info", image)["files"][0]["architecture"] == "unknown"
    assert "machine 0x1234" in run("disasm", image, status=2).stderr


def test_bytes_that_are_no_instruction_are_shown_as_data(tmp_path):
    pe = Pe(DEMO)
    image = pe.put("B", pe.offset(first_function()["rva"]), 0x06).save(tmp_path / "Odd.dll")
    assert re.search(r"db    0x06 +; not an instruction", text("disasm", image, "Flow.Regions"))


@pytest.mark.parametrize("command", ["methods", "disasm", "dump"])
def test_names_from_an_image_stay_text(command, tmp_path):
    image = Pe(DEMO).replace(b"Dwindling\0", b"\x1b[2J\xff\xe2\x80\xae\"\0").save(tmp_path / "Hostile.dll")
    escaped = r'Demo.Liveness.\u001b[2J\xff\u202e"('
    assert escaped in text(command, image)
    assert "\x1b" not in text(command, image)
    assert any(escaped in method["name"] for method in document(command, image)["methods"])


def test_random_damage_never_crashes_or_breaks_the_json(tmp_path):
    generator = random.Random(2)
    statuses = set()
    for _ in range(150):
        pe = Pe(DEMO)
        for _ in range(generator.choice([1, 5, 40])):
            pe.data[generator.randrange(len(pe.data))] = generator.randrange(256)
        image = pe.save(tmp_path / "Random.dll")
        for arguments in [["disasm"], ["dump", "*", "--section", "all"], ["methods", "--missing"]]:
            process = run(arguments[0], image, *arguments[1:], "--format", "json", status=None)
            assert process.returncode in ((2,) if json.loads(process.stdout)["diagnostics"] else (0, 1))
            statuses.add(process.returncode)
    assert {0, 2} <= statuses
