"""IL, PDBs, source text and symbolize."""

import hashlib
import json
import os
import re
import select
import shutil
import struct
import subprocess

import pytest

from harness import (DEMO, SAMPLES, TOOL, build_oracle, crossgen2, document, framework, only_method, other_tool, run,
                     text)

BESIDE = SAMPLES / "pdb/Demo.dll"
PDB = SAMPLES / "pdb/Demo.pdb"
EMBEDDED = SAMPLES / "pdb/Lines.dll"
SOURCE = (SAMPLES / "src/Demo.cs").read_text(encoding="utf-8")
SUM_LINE = SOURCE.splitlines().index("            total += values[index];") + 1


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    program = build_oracle("ReadSource", tmp_path_factory.mktemp("oracle"))
    return lambda assembly: json.loads(other_tool("dotnet", program, assembly))


def notes(method, kind):
    every = [note for instruction in method["instructions"] for note in instruction.get("notes", [])] + method["notes"]
    return [note["text"] for note in every if note["kind"] == kind]


def symbolized(image, rvas):
    return document("symbolize", image, input="".join(f"{rva:x}\n" for rva in rvas).encode())["addresses"]


def check_il(methods, expected):
    for method in methods:
        ours = sorted(notes(method, "il"))
        theirs = expected[method["token"]]["il"]
        assert len(ours) == len(theirs), method["name"]
        for line, (offset, name, kind, operand) in zip(ours, theirs):
            label, our_name, our_operand = (line + " ").split(" ", 2)
            assert (label, our_name) == (f"IL_{offset:04x}:", name)
            if kind == "exact":
                assert our_operand.strip() == str(operand)
            elif kind == "part":
                assert operand in our_operand and not re.search(r"!\d", re.sub('".*', "", our_operand))
            elif "nan" not in our_operand:
                assert struct.pack("<" + kind, float(our_operand)) == bytes.fromhex(operand)


def check_source(methods, expected):
    assert sum(len(method["source"]["locals"]) for method in methods) >= 3
    names = {method["token"]: method["name"] for method in methods}
    for method in methods:
        ours, theirs = method["source"], expected[method["token"]]["source"]
        assert ours["sequence_points"] == theirs["points"]
        assert [[each[key] for key in ("slot", "name", "il_start", "il_end")] for each in ours["locals"]] \
            == theirs["locals"]
        assert ours.get("state_machine_of") == names.get(theirs["kickoff"])


# The oracle is built once, so one test does all that needs it.
def test_il_and_pdbs_agree_with_system_reflection_metadata(oracle):
    library = framework("linux-x64-11.0.0") / "System.Runtime.Numerics.dll"
    check_il(document("disasm", library, "--bare", "--il")["methods"], oracle(library))

    composite = SAMPLES / "pdb-composite"
    for image in (BESIDE, EMBEDDED, composite / "Demo.dll", composite / "Lines.dll"):
        expected = oracle(image)
        stubs = ("ProcessId()",)
        listed, dumped = ([method for method in document(*command, image)["methods"]
                           if not method["name"].endswith(stubs)] for command in (["disasm", "--il"], ["dump"]))
        check_il(listed, expected)
        check_source(dumped, expected)

        places = [(method["rva"] + native, method["token"], il) for method in dumped
                  for native, il in {bound["native"]: bound["il"] for bound in method["bounds"]}.items()
                  if il >= 0 and native < method["size"]]
        assert len(places) > 20
        for (_, token, il), answer in zip(places, symbolized(image, [place[0] for place in places]), strict=True):
            points = [{}] + [point for point in expected[token]["source"]["points"] if point["il"] <= il]
            assert [answer.get(key) for key in ("token", "il", "file", "line")] \
                == [token, il, points[-1].get("file"), points[-1].get("line")]


def test_a_pdb_adds_lines_and_local_names():
    listing = text("disasm", BESIDE, "Flow.Sum")
    assert f"; IL_0007  Demo.cs:{SUM_LINE}\n" in listing and "= total" in listing
    assert "; Locals: [0] long total, [1] int index\n" in text("disasm", BESIDE, "Flow.Sum", "--il")
    assert "Demo.cs" not in text("disasm", BESIDE, "Flow.Sum", "--no-lines")
    assert text("disasm", BESIDE, "--no-pdb") == text("disasm", DEMO)
    dumped = only_method("dump", EMBEDDED, "Scopes")
    assert {"größe", "last"} <= {variable["name"] for variable in dumped["variables"]}
    assert {"größe": "int", "trimmed": "string"}.items() <= {
        local["name"]: local["type"] for local in dumped["source"]["locals"]}.items()


@pytest.mark.parametrize("given", [PDB, PDB.parent])
def test_a_pdb_can_be_given(given):
    assert text("disasm", DEMO, "--pdb", given) == text("disasm", BESIDE)


def test_a_given_pdb_is_not_overwritten(tmp_path):
    copy = shutil.copy(PDB, tmp_path)
    assert "is an input" in run("disasm", DEMO, "--pdb", copy, "-o", copy, status=2).stderr


def with_other_id(pdb):
    stream = struct.unpack_from("<I", pdb, pdb.index(b"#Pdb") - 8)[0]
    return pdb[:stream + 19] + bytes([pdb[stream + 19] ^ 1]) + pdb[stream + 20:]


@pytest.mark.parametrize("is_beside", [True, False])
@pytest.mark.parametrize("alter, message", [
    (with_other_id, "is of another build"),
    (lambda pdb: b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + bytes(100), "is a Windows PDB"),
    (lambda pdb: b"", "is not a portable PDB"),
    (lambda pdb: pdb[:1000], "metadata stream"),
])
def test_an_unfit_pdb_is_reported_and_not_used(tmp_path, alter, message, is_beside):
    (tmp_path / "Demo.pdb").write_bytes(alter(PDB.read_bytes()))
    arguments = [shutil.copy(DEMO, tmp_path)] if is_beside else [DEMO, "--pdb", tmp_path / "Demo.pdb"]
    result = run("disasm", *arguments, status=2)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == text("disasm", DEMO)


def test_a_damaged_pdb_loses_no_code(tmp_path):
    image, pdb = shutil.copy(DEMO, tmp_path), PDB.read_bytes()
    count = len(document("methods", DEMO)["methods"])
    tables = struct.unpack_from("<I", pdb, pdb.index(b"#~") - 8)[0]
    for offset in [*range(tables, tables + 1200, 31), *range(len(pdb) - 1500, len(pdb), 37)]:
        (tmp_path / "Demo.pdb").write_bytes(pdb[:offset] + b"\xdf\xff" + pdb[offset + 2:])
        result = run("disasm", image, "--il", "--source-map", SAMPLES / "src", "--format", "json", status=None)
        assert result.returncode in (0, 2) and len(json.loads(result.stdout)["methods"]) == count


def test_embedded_source_hidden_points_and_source_link():
    method = only_method("disasm", EMBEDDED, "Elsewhere", "--source")
    assert notes(method, "origin") == ["File: /src/Lines.cs  https://example.com/raw/Lines.cs?at=1",
                                       "File: /src/Page one.tmpl  https://example.com/raw/Page%20one.tmpl?at=1"]
    assert [mark.partition("  ")[2] for mark in notes(method, "position")[2:5]] \
        == ["Page one.tmpl:2", "Page one.tmpl:20000", "(hidden)"]
    assert [line.partition(" | ")[2].strip() for line in notes(method, "source")] == [
        "Console.WriteLine(text);", "<p>@text.Trim()</p>", "Console.WriteLine(", "text.ToLower(),", "text.ToUpper());",
        "}"]


def shown_source(*arguments, image=BESIDE, **options):
    return notes(only_method("disasm", image, "Flow.Sum", "--source", *arguments, **options), "source")


def test_source_is_found_by_its_ending_or_a_mapping():
    expected = shown_source("--source-map", f"/src={SAMPLES / 'src'}")
    assert f"{SUM_LINE:4} |             total += values[index];" in expected
    assert shown_source("--source-map", SAMPLES) == expected
    assert shown_source("--source-map", f"\\SRC\\={SAMPLES / 'src'}") == expected
    result = run("disasm", BESIDE, "Flow.Sum", "--source", cwd=SAMPLES / "src")
    assert "total += values[index];" in result.stdout
    assert "there is no folder" in run("disasm", BESIDE, "--source-map", "/src=/absent", status=2).stderr
    assert "it needs the PDB" in run("disasm", DEMO, "--source", status=2).stderr


def source_saved_as(tmp_path, contents, compiled=None):
    """Makes the PDB claim that `compiled` is what the compiler saw."""
    pdb = PDB.read_bytes()
    if compiled is not None:
        pdb = pdb.replace(hashlib.sha256(SOURCE.encode()).digest(), hashlib.sha256(compiled).digest())
    (tmp_path / "Demo.pdb").write_bytes(pdb)
    (tmp_path / "Demo.cs").write_bytes(contents)
    return shown_source("--pdb", tmp_path / "Demo.pdb", "--source-map", tmp_path, image=DEMO)


@pytest.mark.parametrize("ending, mark, encoding", [
    ("\r\n", "", "utf-8"), ("\r", "", "utf-8"), ("\n", "\ufeff", "utf-8"), ("\r\n", "\ufeff", "utf-16-le"),
    ("\n", "\ufeff", "utf-16-be")])
def test_source_in_any_form(tmp_path, ending, mark, encoding):
    expected = shown_source("--source-map", SAMPLES)
    contents = (mark + SOURCE.replace("\n", ending)).encode(encoding)
    assert source_saved_as(tmp_path, contents, compiled=contents) == expected
    assert source_saved_as(tmp_path, contents) == expected
    on_windows = ("\ufeff" + SOURCE.replace("\n", "\r\n")).encode()
    assert source_saved_as(tmp_path, contents, compiled=on_windows) == expected


def test_source_stays_text(tmp_path):
    contents = SOURCE.replace("total += values[index];", "\t\x1b[2J\u202e" + "é" * 500).encode()
    (line,) = {line for line in source_saved_as(tmp_path, contents, contents) if line.startswith(f"{SUM_LINE:4}")}
    assert re.fullmatch(r" *\d+ \| {17}\\u001b\[2J\\u202eé{150,200}\.\.\.", line)


@pytest.mark.parametrize("make, message", [
    (lambda path: path.write_text(SOURCE.replace("total", "secret"), encoding="utf-8"), "another checksum"),
    (os.mkfifo, "was not found"),
    (lambda path: (path.touch(), os.truncate(path, 1 << 27)), "limit of 64 MiB"),
])
def test_other_files_of_that_name_are_not_shown(tmp_path, make, message):
    make(tmp_path / "Demo.cs")
    result = run("disasm", BESIDE, "--source", status=2, cwd=tmp_path)
    assert message in result.stderr and result.stdout == text("disasm", BESIDE)


def test_stubs_are_not_shown_as_il():
    method = only_method("disasm", SAMPLES / "stripped/Lines.dll", "Scopes", "--il", "--source")
    assert notes(method, "il") == [] and "No IL: it was stripped from the assembly" in notes(method, "origin")
    assert notes(method, "source")
    variants = document("disasm", SAMPLES / "net11/Eleven.dll", "Twice", "--il")["methods"]
    assert [method["name"][:7] for method in variants if notes(method, "il")] == ["[async]"]


def test_a_name_finds_the_state_machine_too():
    def found(pattern, image=EMBEDDED):
        methods = document("methods", image, pattern)["methods"]
        return [method["name"].split("(")[0].split(" ")[-1] for method in methods]

    assert found("Text.Wait(Task<string>)") == ["Lines.Text.Wait", "Lines.Text.<Wait>d__5.MoveNext"]
    assert len(found("Text.Wait")) == 4
    assert [name.rpartition(".")[2] for name in found("Flow.Squares", DEMO)] == ["Squares", "MoveNext"]
    assert found("System.Collections.Generic.IEnumerable<int> Lines.Text.Count(int limit)") == ["Lines.Text.Count"]
    step = only_method("disasm", EMBEDDED, "*d__6.MoveNext")
    assert notes(step, "origin")[0].endswith("IEnumerable<int> Lines.Text.Count(int limit)")
    assert text("symbolize", EMBEDDED, hex(step["rva"])).endswith("  in Lines.Text.Count(int)\n")


def test_symbolize_agrees_with_the_compilers_map(tmp_path):
    image = tmp_path / "Demo.dll"
    crossgen2(SAMPLES / "il/Demo.dll", "--map", "--out", image)
    nodes = re.findall(r"^0x(\w+) \| 0x(\w+) \|.*\((MethodWithGCInfo|ImportThunk)\)",
                       image.with_suffix(".map").read_text(), re.MULTILINE)
    kinds = {}
    for start, size, kind in nodes:
        kinds.update(dict.fromkeys(range(int(start, 16), int(start, 16) + int(size, 16)), kind))
    assert set(kinds.values()) == {"MethodWithGCInfo", "ImportThunk"}
    as_node = {"method": "MethodWithGCInfo", "funclet": "MethodWithGCInfo", "thunk": "ImportThunk", "none": None}
    for answer in symbolized(image, range(min(kinds) - 2000, max(kinds) + 2000)):
        assert as_node[answer["kind"]] == kinds.get(answer["rva"]), answer


def test_symbolize_names_cold_code():
    split_image = SAMPLES / "hot-cold/Demo.dll"
    functions = [(function["rva"], function["kind"]) for method in document("dump", split_image, "--bare")["methods"]
                 for function in method["functions"]]
    cold = [rva for rva, kind in functions if kind == "cold"]
    assert cold and all(each["kind"] == "cold" and each["name"].endswith(") [cold]") and each["method_offset"] > 0
                        for each in symbolized(split_image, cold))


def test_symbolize_text():
    rva = only_method("methods", BESIDE, "Flow.Sum")["rva"]
    line = f"Demo.Flow.Sum(int[])+0x0  Prolog  /src/Demo.cs:{SUM_LINE - 3}\n"
    assert text("symbolize", BESIDE, f"{rva:x}", "0x1") == f"{rva:#010x}  {line}0x00000001  ??\n"
    assert text("symbolize", BESIDE, "--base", "7f0000000000", hex(0x7F0000000000 + rva), hex(rva)) \
        == f"{0x7F0000000000 + rva:#x}  {line}{rva:#010x}  ??\n"
    result = run("symbolize", BESIDE, input=f"\x1b[m\n7f0000000000\n{rva:x}".encode(), status=2)
    assert result.stdout == f"\\u001b[m  ??\n0x7f0000000000  ??\n{rva:#010x}  {line}"
    assert "is not a hexadecimal address" in result.stderr and "--base" in result.stderr
    assert "limit" in run("symbolize", BESIDE, input=b"1" * 3_000_000, status=2).stderr


@pytest.mark.parametrize("form, encoding", [
    ("{:x}\n", "utf-8"), ("0X{:X}\r\n\r\n", "utf-8-sig"), ("  0x{:016x}\t\r", "utf-8"), ("{:x}\r\n", "utf-16")])
def test_symbolize_reads_lists_as_people_save_them(form, encoding):
    rvas = [method["rva"] + 1 for method in document("methods", BESIDE)["methods"]]
    listed = "".join(map(form.format, rvas * 500)).encode(encoding)
    assert text("symbolize", BESIDE, input=listed) == text("symbolize", BESIDE, *map(hex, rvas)) * 500


def test_symbolize_answers_each_line_before_the_next():
    pipe = subprocess.PIPE
    with subprocess.Popen([TOOL, "symbolize", BESIDE], stdin=pipe, stdout=pipe, bufsize=0) as tool:
        for method in document("methods", BESIDE, "Flow.S*")["methods"]:
            tool.stdin.write(b"%x\n" % method["rva"])
            assert select.select([tool.stdout], [], [], 60)[0]
            assert b"  Demo.Flow." in tool.stdout.readline()
