"""The options that are here under R2RDump's names."""

import re

import pytest

from harness import DEMO, ROOT, SAMPLES, document, framework, only_method, run, text
from pe import Pe


@pytest.mark.parametrize("theirs, ours", [
    (["disasm", "--in", DEMO, "--query", "Bag.Count"], ["disasm", DEMO, "Bag.Count"]),
    (["disasm", "-i", DEMO, "Bag.Count", "--ht", "--ho"], ["disasm", DEMO, "Bag.Count", "--no-gc", "--naked"]),
    (["methods", DEMO, "-k", "ag.COUNT (string la"], ["methods", DEMO, "Bag.Count"]),
    (["dump", DEMO, "-s", "imports", "--rp", SAMPLES], ["dump", DEMO, "--section", "imports"]),
    (["dump", DEMO, "Bag.Count", "--sc"], ["dump", DEMO, "Bag.Count", "--section", "all"]),
    (["export", "--in", DEMO, "--create-perfmap", "--perfmap-path", "-", "--perfmap-format-version", 1],
     ["export", DEMO, "--as", "r2rmap", "-o", "-"]),
])
def test_another_name_gives_the_same(theirs, ours):
    assert text(*theirs) == text(*ours) != ""


def test_a_runtime_function_is_found_by_index_or_address():
    method = only_method("dump", DEMO, "Flow.Regions")
    funclet = method["functions"][-1]
    for number in (funclet["index"], hex(funclet["index"]), funclet["rva"], hex(funclet["rva"] + 1)):
        assert only_method("dump", DEMO, "--runtimefunction", number) == method
    assert "in decimal or after 0x" in run("dump", DEMO, "-f", "1f", status=2).stderr


def test_normalize_sorts_by_name():
    stored, by_name = ([each["name"] for each in document("methods", DEMO, *more)["methods"]] for more in ([], ["-n"]))
    assert sorted(stored) == sorted(by_name) and stored != by_name
    paths = [re.search(r"Demo\.\w+\.[^(<]*", name.split(" ", 1)[1])[0] for name in by_name
             if "<" not in name and not name.startswith("[")]
    assert paths == sorted(paths)


def test_dump_adds_the_header_signatures_and_bytes():
    assert "ImageBase" in text("dump", DEMO, "Bag.Count", "--header") and "ImageBase" not in text("dump", DEMO, "Count")
    result = document("dump", DEMO, "--sb", "--sc")
    (imports,) = (each["entries"] for each in result["sections"] if each["id"] == 101)
    fixups = [fixup for method in result["methods"] for fixup in method["fixups"]]
    assert fixups and all(each["signature"] == imports[each["section"]]["cells"][each["cell"]]["signature"]
                          for each in fixups)

    pe = Pe(DEMO)
    (found,) = document("dump", DEMO, "--dump-rva", "0x10f20:21")["ranges"]
    assert bytes.fromhex(found["raw"]) == pe.data[pe.offset(0x10F20):][:0x21]
    assert "has 0 bytes at 0x7000000, not 4" in run("dump", DEMO, "--dump-rva", "7000000:4", status=2).stderr
    assert "as in 10ca0:20" in run("dump", DEMO, "--dump-rva", "10ca0", status=2).stderr


def test_dump_adds_the_profile():
    profiled = document("dump", framework("linux-x64-11.0.0") / "System.Linq.dll", "Enumerable.Sum", "--pgo")
    assert [each["id"] for each in profiled["sections"]] == [117] and profiled["methods"]


def test_the_manuals_table_names_only_options_that_exist():
    rows = re.findall(r"^\| `-.*? \| (.*?) \|", (ROOT / "docs/r2rdump.md").read_text(), re.M)
    assert len(rows) > 25
    for command, options in (found for row in rows for found in re.findall(r"`(\w+) (-[^`]*)`", row)):
        assert set(re.findall(r"(?<!\S)-[\w-]+", options)) <= set(text("complete", command, "-").split())
