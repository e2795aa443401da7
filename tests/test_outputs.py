"""What an output may replace, who can read it, and what a page gives away."""

import os
import re
import shutil
import stat
import subprocess

import pytest

from harness import DEMO, ROOT, SAMPLES, TOOL, crossgen2, csharp_compiler, run, text

CAPTURE = SAMPLES / "captures/Shelf-1.capture"
WRITERS = {"methods": [DEMO], "export": [DEMO], "perf": ["-i", "/dev/null"], "jit": ["--", "echo", "ran"]}
VICTIMS = {"an assembly": DEMO.read_bytes(), "a portable PDB": (SAMPLES / "pdb/Demo.pdb").read_bytes(),
           "a Windows PDB": b"Microsoft C/C++ MSF 7.00\r\n", "a JIT capture": CAPTURE.read_bytes()[:20]}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("command, kind", [(command, kind) for command in WRITERS for kind in VICTIMS
                                           if (command, kind) != ("jit", "a JIT capture")])
def test_no_command_replaces_a_dotnet_file(tmp_path, command, kind):
    victim = tmp_path / "victim"
    victim.write_bytes(VICTIMS[kind])
    process = run(command, "-o", victim, *WRITERS[command], status=2)
    assert f"{victim} is {kind}" in process.stderr and process.stdout == ""
    assert victim.read_bytes() == VICTIMS[kind] and os.listdir(tmp_path) == ["victim"]


def test_jit_spares_the_files_that_its_command_names(tmp_path):
    (tmp_path / "orders.csv").write_text("1,2\n")
    process = run("jit", "-o", "./orders.csv", "--", "cat", "orders.csv", cwd=tmp_path, status=2)
    assert "is an input" in process.stderr and process.stdout == ""


@pytest.mark.parametrize("name, options", [("Demo.dll.il", ["-o", "symbols"]), ("Demo.dll.il", ["-o", "."]),
                                           ("Demo.dll.debug", ["-o", "."]),
                                           ("Demo.dll.o", ["-o", ".", "--relocatable"]),
                                           ("Demo.ni.r2rmap", ["-o", ".", "--as", "r2rmap"])])
@pytest.mark.parametrize("foreign", [b"// Edited by hand\n.assembly Demo {}\n", "an ELF file"])
def test_export_replaces_only_its_own_files(tmp_path, name, options, foreign):
    for _ in range(2):
        run("export", DEMO, *options, cwd=tmp_path)
    victim = tmp_path / name
    assert victim.exists()
    victim.write_bytes(foreign) if isinstance(foreign, bytes) else shutil.copy(shutil.which("true"), victim)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert f"{name} is not a" in run("export", DEMO, *options, cwd=tmp_path, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("script", ['(echo before; "$@" /dev/stdout; echo after) >log',
                                    'echo before >log; "$@" /dev/stderr 2>>log; echo after >>log',
                                    'exec 7>log; echo before >&7; "$@" /dev/fd/7; echo after >&7',
                                    'exec 7>>log; echo before >&7; "$@" /proc/$$/fd/7; echo after >&7',
                                    'ln -s /dev/stdout link; (echo before; "$@" link; echo after) >log'])
def test_a_stream_that_leads_to_a_file_is_written_where_it_stands(tmp_path, script):
    subprocess.run(["sh", "-ec", script, "sh", TOOL, "methods", DEMO, "Bag.Count", "-o"], cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == f"before\n{text('methods', DEMO, 'Bag.Count')}after\n"


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(tmp_path):
    report = tmp_path / "report"
    run("methods", DEMO, "-o", report, umask=0o027)
    assert mode_of(report) == 0o640
    for mode in (0o664, 0o600):
        report.chmod(mode)
        run("methods", DEMO, "-o", report, umask=0o022)
        assert mode_of(report) == mode
    assert os.listdir(tmp_path) == ["report"]


@pytest.mark.parametrize("arguments", [["disasm", CAPTURE, "--format", "html"], ["disasm", "-"], ["dump", CAPTURE],
                                       ["diff", CAPTURE, CAPTURE, "--format", "html"],
                                       ["size", CAPTURE, "--format", "html"]], ids=lambda each: each[0])
def test_what_is_made_from_a_capture_is_private(tmp_path, arguments):
    report = tmp_path / "report"
    for _ in ("new", "replaced"):
        run(*arguments, "-o", report, umask=0o022, input=CAPTURE.read_bytes())
        assert mode_of(report) == 0o600
        report.chmod(0o644)


def test_a_page_holds_only_the_lines_of_its_statements(tmp_path, chromium):
    csharp_compiler("-target:library", f"-out:{tmp_path}/il.dll", ROOT / "tests/programs/Neighbours.cs",
                    references="linux-x64-11.0.0")
    crossgen2(tmp_path / "il.dll", "--out", tmp_path / "Neighbours.dll", version="11.0.0")
    for pattern, numbers in [("Chosen(int)", [10, 12]), ("Neighbours..ctor", [4, 6])]:
        page = tmp_path / f"{numbers[0]}.html"
        run("disasm", tmp_path / "Neighbours.dll", pattern, "--format", "html", "--source", "-o", page)
        assert not re.search(r"(const|static) string", page.read_text())
        chromium.open(page)
        assert [int(line.split()[0]) for line in chromium.texts("#source .row.line")] == numbers
