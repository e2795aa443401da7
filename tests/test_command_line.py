"""Output, exit statuses, ordinary mistakes, and `info`."""

import os
import re
import shlex
import shutil
import subprocess

import pexpect
import pytest

from harness import CORELIB, DEMO, ROOT, SAMPLES, TOOL, cached, document, framework, run, text


@pytest.mark.parametrize("arguments", [["disasm"], ["dump"], ["methods"], ["disasm", "--format", "json"],
                                       ["dump", "--format", "json"]])
def test_output_is_the_same_for_any_number_of_jobs(arguments):
    image = framework("linux-x64-5.0.17") / "System.Linq.dll"
    assert text(*arguments, image, "--jobs", 1) == text(*arguments, image, "--jobs", 7) == text(*arguments, image)


def test_a_closed_pipe_ends_the_run_quietly():
    image = framework("linux-x64-11.0.0") / CORELIB
    process = subprocess.run(f"trap '' PIPE; '{TOOL}' disasm '{image}' | head -n 1", shell=True, capture_output=True)
    assert (process.stdout.count(b"\n"), process.stderr) == (1, b"")


def test_input_can_come_from_a_pipe():
    assert text("disasm", "-", input=DEMO.read_bytes()) == text("disasm", DEMO)


def test_an_output_file_is_written_whole_or_not_at_all(tmp_path):
    output = tmp_path / "listing"
    assert text("disasm", DEMO, "-o", output) == ""
    run("disasm", SAMPLES / "il/Demo.dll", "-o", output, status=2)
    assert output.read_text() == text("disasm", DEMO)
    assert os.listdir(tmp_path) == ["listing"]


def test_the_input_is_never_overwritten(tmp_path):
    image = shutil.copy(DEMO, tmp_path)
    assert "will not be overwritten" in run("disasm", image, "-o", tmp_path / "." / "Demo.dll", status=2).stderr
    assert (tmp_path / "Demo.dll").read_bytes() == DEMO.read_bytes()


def test_a_full_disk_is_an_error():
    assert run("disasm", DEMO, "-o", "/dev/full", status=2).stderr == (
        "r2rscope: cannot write /dev/full: No space left on device\n")


@pytest.mark.parametrize("arguments", [[], ["disasm"], ["disassemble", DEMO], ["disasm", DEMO, "--no-such-option"],
                                       ["dump", DEMO, "--format", "xml"], ["dump", DEMO, "--jobs", "-1"],
                                       ["dump", DEMO, "--reference", "/no/such/folder"]])
def test_wrong_usage_exits_with_2(arguments):
    process = run(*arguments, status=2)
    assert process.stdout == ""
    assert process.stderr != ""


def test_help_has_options_and_examples():
    commands = re.findall(r"^  (\w+)  ", text("--help"), re.M)
    assert len(commands) == 16
    for command in commands:
        result = text(command, "--help")
        assert re.search(r"^  -", result, re.M) and f"Examples:\n  r2rscope {command} " in result
    assert "there is no command 'disas'" in run("disas", DEMO, status=2).stderr


@pytest.mark.parametrize("path, cause", [
    (SAMPLES / "il/Demo.dll", "PublishReadyToRun"),
    (SAMPLES / "il", "the folder has no ReadyToRun image"),
    (SAMPLES / "absent.dll", "No such file"),
    (ROOT / "LICENSE", "not an executable"),
    ("/dev/null", "is empty"),
    (TOOL, "native ELF"),
])
def test_the_wrong_kind_of_file_gets_one_line_and_whole_json(path, cause):
    (line,) = run("disasm", path, status=2).stderr.splitlines()
    assert line.startswith(f"r2rscope: {path}: ") and cause in line
    (diagnostic,) = document("dump", path, status=2)["diagnostics"]
    assert cause in diagnostic["message"]


def test_info_gives_target_version_and_compiler():
    files = {os.path.relpath(file["path"], SAMPLES): file for file in document("info", SAMPLES)["files"]}
    assert [(files[name]["os"], files[name]["architecture"], files[name]["r2r_version"], files[name]["compiler"][:12])
            for name in ("linux-x64/Demo.dll", "win-x64/Demo.dll", "osx-x64/Demo.dll", "net10/Demo.dll")] == [
        ("linux", "x64", "26.1", "Crossgen2 11"), ("windows", "x64", "26.1", "Crossgen2 11"),
        ("osx", "x64", "26.1", "Crossgen2 11"), ("linux", "x64", "16.0", "Crossgen2 10")]
    assert (files["il/Demo.dll"]["kind"], files["src/Demo.cs"]["kind"]) == ("il", "other")
    assert "RuntimeFunctions" in text("info", DEMO)
    assert len(text("info", SAMPLES).splitlines()) == 1 + len(files)


def test_info_knows_the_other_kinds_of_dll():
    paths = [framework("linux-x64-2.1.30") / CORELIB, framework("win-x64-11.0.0") / "coreclr.dll",
             cached("nuget/microsoft.netcore.app.ref/11.0.0/ref/*/System.Linq.dll")]
    assert [file["kind"] for file in document("info", *paths)["files"]] == ["ngen", "native", "reference"]


def test_info_survives_link_loops_odd_names_and_bad_files(tmp_path):
    shutil.copy(DEMO, tmp_path / "Größe und\x1b[2J.DLL")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "nothing")
    (tmp_path / "cut.dll").write_bytes(DEMO.read_bytes()[:100])
    os.mkfifo(tmp_path / "pipe")
    assert [file["kind"] for file in document("info", tmp_path, status=2)["files"]] == ["r2r", "unreadable"]
    assert r"Größe und\u001b[2J.DLL" in text("info", tmp_path, status=2)


@pytest.mark.parametrize("path, line, status", [
    ("model/a.h", '#include "os/other.h"', 0),
    ("model/a.h", '#include "cli/other.h"', 1),
    ("model/a.h", '#include "unlisted/other.h"', 1),
    ("analysis/diff/a.h", '#include "analysis/verify/other.h"', 1),
    ("os/posix/a.cpp", "#include <unistd.h>", 0),
    ("cli/a.cpp", "#include <unistd.h>", 1),
    ("cli/a.cpp", "::fork();", 1),
    ("cli/a.cpp", "print(path.native());", 1),
    ("analysis/verify/a.h", '#include "sources/r2r/image.h"', 0),
    ("analysis/diff/a.h", '#include "sources/r2r/image.h"', 1),
    ("analysis/diff/a.cpp", "if (as_capture(source)) {}", 1),
    ("analysis/diff/a.cpp", "parse_name(line, name);", 1),
    ("analysis/diff/a.cpp", "name.ordinals.find_in(line, 0);", 1),
    ("sources/capture/a.cpp", "parse_name(stored, name);", 0),
    ("analysis/diff/a.cpp", 'if (line.starts_with("thunk to ")) {}', 1),
    ("analysis/diff/a.cpp", "line.find(':');", 1),
    ("cli/a.cpp", "print_message(text);", 0),
    ("model/a.cpp", "std::cerr << text;", 1),
])
def test_the_layer_check(path, line, status, tmp_path):
    (tmp_path / "layers.txt").write_text("os\nmodel\nsources\nanalysis/diff\nanalysis/verify\ncli\n")
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f'#include "os/sound.h"\n{line}\n')
    assert subprocess.run([ROOT / "scripts/check-layers", tmp_path], capture_output=True).returncode == status


def test_a_framework_assembly_can_be_named_alone(tmp_path):
    for version, image in [("9.0.9", "win-x86"), ("10.0.2", "linux-x64"), ("10.0.2-rc.1", "win-x64")]:
        (tmp_path / "shared/Some.App" / version).mkdir(parents=True)
        shutil.copy(SAMPLES / image / "Demo.dll", tmp_path / "shared/Some.App" / version / "Some.Demo.dll")
    settings = {"cwd": tmp_path, "env": {**os.environ, "DOTNET_ROOT": str(tmp_path)}}
    for name in ["Some.Demo", "some.demo.dll"]:
        process = run("disasm", name, "Bag.Count", **settings)
        assert process.stdout == text("disasm", DEMO, "Bag.Count")
        assert process.stderr == f"r2rscope: {name} is {tmp_path}/shared/Some.App/10.0.2/Some.Demo.dll\n"
    assert document("size", "Some.Demo", **settings)["file_size"] == DEMO.stat().st_size
    assert "No such file" in run("disasm", "./Some.Demo", status=2, **settings).stderr
    shutil.copy(SAMPLES / "win-x86/Demo.dll", tmp_path / "Some.Demo")
    assert document("methods", "Some.Demo", **settings)["image"]["architecture"] == "x86"


@pytest.mark.parametrize("command", ["verify", "diff"])
def test_long_work_shows_progress_on_a_terminal_and_then_erases_it(command):
    arguments = [command, framework("linux-x64-11.0.0"), framework("linux-x64-9.0.20"), "--jobs=1"]
    shown = pexpect.run(shlex.join(map(str, [TOOL, *arguments, "--color=never"])), timeout=120, encoding="utf-8",
                        env={**os.environ, "TERM": "xterm"})
    results, count = re.subn(r"(\rr2rscope: \w+: \d+%\x1b\[K)+\r\x1b\[K", "", shown)
    piped = run(*arguments, status=None)
    assert count > 0 and (results.replace("\r\n", "\n"), piped.stderr) == (piped.stdout, "")


def test_help_lists_each_format_once():
    for command in text("complete", "").split():
        for choices in re.findall(r"--format (\w+\|\S+)", text(command, "--help")):
            assert len(set(choices.split("|"))) == len(choices.split("|")), command
    assert "--format text|json|csv|html\n" in text("size", "--help")
