"""`export` of a capture, as LLVM, binutils and gdb read it."""

import json
import re

import pytest

from harness import SAMPLES, document, other_tool, run
from runtimes import compile_program
from test_export import assert_accepted, export, scope, symbols

SHELF = SAMPLES / "captures/Shelf-1.capture"


def bodies_of(capture):
    return [(method["address"], method["size"]) for method in document("dump", capture, "--bare")["methods"]]


def symbolized(capture, addresses):
    """For each address, the name and line of each frame from the innermost out. A line that is not known is None."""
    def frame(record):
        return record["name"], record.get("line") or None

    records = document("symbolize", capture, input=addresses.encode())["addresses"]
    return [[*map(frame, record.get("inlined", [])), frame(record)] for record in records]


def source_line(file, line):
    """`symbolize` has no lines in the IL listing."""
    return int(line) or None if file.endswith(".cs") and line != "?" else None


def by_llvm(companion, addresses):
    lines = other_tool("llvm-symbolizer", "--output-style=JSON", "--no-demangle", "--obj", companion, input=addresses)
    return [[(each["FunctionName"], source_line(each["FileName"], each["Line"])) for each in json.loads(line)["Symbol"]]
            for line in lines.splitlines()]


def by_binutils(companion, addresses):
    answers = re.split(r"^0x\w{16}\n", other_tool("addr2line", "-afie", companion, input=addresses), flags=re.M)[1:]
    return [[(name, source_line(file, line)) for name, file, line in re.findall(r"(.*)\n(.*):(\S+).*\n", answer)]
            for answer in answers]


def assert_frames_agree(capture, companion, step):
    addresses = "".join(f"{start + offset:#x}\n" for start, size in bodies_of(capture)
                        for offset in range(0, size, step))
    expected = symbolized(capture, addresses)
    assert by_llvm(companion, addresses) == expected
    assert by_binutils(companion, addresses) == expected
    return expected


@pytest.mark.parametrize("options", [[], ["--dwarf-version", "4"]])
def test_inline_frames_of_the_fixture_follow_from_its_source(tmp_path, options):
    companion = export(SHELF, tmp_path, *options)
    assert_accepted(companion)
    assert companion.stat().st_mode & 0o77 == 0
    assert {start for start, _ in bodies_of(SHELF)} <= {start for start, _, _ in symbols(companion)}
    assert [("Store.Shelf.Scramble(int)", 42), ("Store.Shelf.Sign(int[])", 35), ("Store.Shelf.CopyTo(int[])", 29),
            ("Store.Shelf.ToArray()", 21)] in assert_frames_agree(SHELF, companion, 1)


def test_a_workload(tmp_path):
    capture = tmp_path / "app.capture"
    run("jit", "-o", capture, "--full-opts", "--", "dotnet", compile_program("Workload", tmp_path))
    companion = export(capture, tmp_path)
    assert_accepted(companion)
    assert max(map(len, assert_frames_agree(capture, companion, 23))) > 4

    described = {int(start, 16) for start in re.findall(r" FDE .* pc=(\w+)", other_tool("readelf", "-wf", companion))}
    assert described == {start for start, _, _ in symbols(companion)}
    assert {"this", "minBlockCharCount"} <= set(scope(companion, "System.Text.StringBuilder.ExpandByABlock"))

    # The framework has no PDB, so each of its frames is at a line of the listing, under that method's name.
    listing = (tmp_path / "app.capture.il").read_text().splitlines()
    addresses = "".join(f"{start + size // 2:#x}\n" for start, size in bodies_of(capture))
    inlined = [frame for line in other_tool("llvm-symbolizer", "--output-style=JSON", "--obj", companion,
                                            input=addresses).splitlines()
               for frame in json.loads(line)["Symbol"][:-1] if frame["FileName"].endswith(".il") and frame["Line"]]
    assert len(inlined) > 100
    for frame in inlined:
        heading = next(line for line in reversed(listing[:frame["Line"]]) if line.startswith("//"))
        name = heading.partition("(")[0]
        while (plain := re.sub(r"(?<=\w)<[^<>]*>", "", name)) != name:
            name = plain
        assert re.search(r"(\w+)>*$", name)[1] in frame["FunctionName"], (heading, frame)


@pytest.mark.parametrize("options", [["--relocatable"], ["--as", "r2rmap"]])
def test_what_only_an_image_has_is_refused(tmp_path, options):
    assert "cannot be exported as" in run("export", SHELF, "-o", tmp_path / "out", *options, status=2).stderr
    assert not list(tmp_path.iterdir())
