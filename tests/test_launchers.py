"""`jit` under the SDK's launchers and under scripts, and the choice of a program and a tier."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import ROOT, TOOL, cached, crossgen2, document, other_tool, run, sdk_folder, text
from runtimes import compile_program

ALONE = {"MSBUILDDISABLENODEREUSE": "1", "DOTNET_CLI_USE_MSBUILD_SERVER": "0", "UseSharedCompilation": "false"}


@pytest.fixture
def sources(tmp_path):
    sdk_folder()
    return shutil.copytree(ROOT / "tests/programs/launched", tmp_path / "sources")


@pytest.fixture
def private(tmp_path):
    """An environment whose cache of assemblies, and whose builds of single files, are the test's own."""
    (tmp_path / "data").mkdir()
    return os.environ | ALONE | {"R2RSCOPE_ASSEMBLIES": str(tmp_path / "kept"), "XDG_DATA_HOME": str(tmp_path / "data")}


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    return compile_program("Observed", tmp_path_factory.mktemp("observed"))


def jit(*arguments, status=0, **options):
    """A build can take longer than `run` allows."""
    done = subprocess.run([TOOL, "jit", *arguments], capture_output=True, text=True, timeout=500, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def tiers_in(capture, *arguments):
    return [method["tier"] for method in document("methods", capture, *arguments)["methods"]]


def test_a_single_file_from_source_to_listing(sources, private, tmp_path):
    options = {"cwd": sources, "env": private}
    command = ["--", "dotnet", "run", "-c", "Release", "app.cs"]
    # The build does not count towards the duration.
    cold = jit("--methods", "K.Score", "--duration", "3", *command, "serve", **options)
    assert cold.stdout.startswith("scored\n; int K.Score(int points)    Tier0")
    assert "K.Score(int) never left Tier0" in cold.stderr and "--full-opts" in cold.stderr

    hot = jit("--methods", "K.Score", *command, **options)
    assert re.findall(r"^; int K.Score\(int points\) +([^,]*)", hot.stdout, re.M) == ["Tier1"] and hot.stderr == ""
    assert "| " + (sources / "app.cs").read_text().splitlines()[-2] in hot.stdout

    capture = tmp_path / "capture"
    jit("-o", capture, *command, **options)
    assert tiers_in(capture, "K.Score") == ["Tier0", "Instrumented Tier0", "Tier1"]
    assert tiers_in(capture, "K.Score", "--tier", "best") == ["Tier1"]
    assert tiers_in(capture, "K.Score", "--tier", "tier-0") == ["Tier0"]
    assert "only bodies in FullOpts" in run("methods", capture, "K.Score", "--tier", "FullOpts", status=1).stderr
    assert "--tier takes best, all" in run("methods", capture, "--tier", "Tier9", status=2).stderr
    assert document("verify", capture, "--tier", "Tier1")["summary"]["methods"] == tiers_in(capture).count("Tier1")
    assert "K.Score" in text("size", capture, "--by", "method", "--top", "all", "--tier", "Tier1")
    assert "K.Score" not in text("size", capture, "--by", "method", "--top", "all", "--tier", "FullOpts")
    assert bytes(tmp_path) not in capture.read_bytes()

    shutil.rmtree(tmp_path / "data")
    listing = text("disasm", capture, "K.Score", "--tier", "best", "--source", "--il", env=private)
    assert "points * 31 + 7" in listing and "IL_0001: ldc.i4.s 31" in listing
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o700
    assert "--reference" in run("disasm", capture, "K.Score", "--source", status=2).stderr


def processes_with(variable):
    def has_it(process):
        try:
            return variable.encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if has_it(process)]


def test_dotnet_run_leaves_its_build_server_running_and_untraced(sources, private, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    (project / "Program.cs").write_text((sources / "app.cs").read_text().replace("#:", "//"))
    (project / "App.csproj").write_text("""<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
        <TargetFramework>net11.0</TargetFramework><ImplicitUsings>true</ImplicitUsings></PropertyGroup></Project>""")
    # A compiler server of the test's own. Its output is a file, since a server keeps a pipe open.
    mark = f"SharedCompilationId=r2rscope-test-{os.getpid()}"
    environment = private | {"UseSharedCompilation": "true"} | dict([mark.split("=")])
    with (tmp_path / "output").open("w") as output:
        status = subprocess.run([TOOL, "jit", "--methods", "K.Score", "--", "dotnet", "run", "once"], cwd=project,
                                timeout=500, env=environment, stdout=output, stderr=output).returncode
    servers = processes_with(mark)
    try:
        printed = (tmp_path / "output").read_text()
        assert status == 5 and "MinOpts" in printed and "build with -c Release" in printed
        assert any(b"VBCSCompiler" in (server / "cmdline").read_bytes() for server in servers)
        for server in servers:
            assert "TracerPid:\t0\n" in (server / "status").read_text()
            assert b"DOTNET_EnableEventPipe" not in (server / "environ").read_bytes()
    finally:
        for server in servers:
            os.kill(int(server.name), signal.SIGKILL)


def test_dotnet_test(sources, private):
    done = jit("--methods", "Tested.Triple", "--", "dotnet", "test", cwd=sources / "tested", env=private)
    assert "Passed!" in done.stdout and "static int Triple(int value) => value * 3;" in done.stdout


def test_benchmarks_whose_outputs_are_deleted(sources, private):
    done = jit("--methods", "Sums.Second", "--", "dotnet", "run", "-c", "Release", "--", "--filter", "*", "--job",
               "dry", cwd=sources / "measured", env=private)
    assert "public int Second() => seed * 9 + 1;" in done.stdout
    assert re.search(r"took program 2;.*\nr2rscope:   1  Sums.First\nr2rscope: \* 2  Sums.Second\n", done.stderr)


def test_the_choice_among_the_programs_of_a_script(observed, tmp_path):
    capture = tmp_path / "capture"
    script = ["--", "sh", "-c", 'echo | dotnet "$0" wait; dotnet "$0" variables; exit 3', observed]

    def taken(*options):
        messages = jit("-o", capture, *options, *script, status=3).stderr
        return re.findall(r"Observed\.(Churn|PrintVariables)\(", text("methods", capture)), messages

    methods, messages = taken()
    assert methods == ["Churn"] and "* 1  Observed wait\nr2rscope:   2  Observed variables\n" in messages
    for options in (["--process", "2"], ["--process", "variables"], ["--methods", "PrintVariables"]):
        assert taken(*options)[0] == ["PrintVariables"]
    assert "matches --process 3" in jit("-o", capture, "--process", "3", *script, status=2).stderr


def test_another_form_of_a_kept_assembly_replaces_it(observed, private, tmp_path):
    shutil.copy(observed.with_suffix(".runtimeconfig.json"), tmp_path)
    crossgen2(observed, "--out", tmp_path / observed.name)
    for program in (observed, tmp_path / observed.name):
        jit("-o", tmp_path / "capture", "--full-opts", "--tier", "FullOpts", "--", "dotnet", program, "variables",
            env=private)
        assert [each.read_bytes() for each in tmp_path.glob("kept/*/*.dll")] == [program.read_bytes()]


def test_a_tier_that_was_not_reached_is_said(observed):
    command = ["--methods", "PrintVariables", "--tier", "Tier1", "--", "dotnet", observed, "variables"]
    assert "no such body in Tier1, only in " in jit(*command, status=2).stderr


def test_a_child_of_a_program_is_taken_on_request(observed, tmp_path):
    command = ["--", "dotnet", observed, "parent"]
    done = jit("-o", tmp_path / "capture", "--process", "variables", *command)
    assert done.stdout == other_tool(*command[1:]) and "saved" in done.stderr


def test_a_program_that_outlives_its_script_is_waited_for(observed, tmp_path):
    script = 'dotnet "$0" vanish & until [ -n "$(find "$TMPDIR" -name "*.nettrace")" ]; do sleep 0.05; done'
    jit("-o", tmp_path / "capture", "--", "sh", "-c", script, observed, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert tiers_in(tmp_path / "capture", "Observed.Main")


def start_waiting(*command, **settings):
    process = subprocess.Popen([TOOL, "jit", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                               env=os.environ | settings)
    assert process.stdout.readline() == "ready\n"
    (program,) = "".join(each.read_text() for each in Path(f"/proc/{process.pid}/task").glob("*/children")).split()
    return process, int(program)


def test_a_dump_can_be_collected(observed, tmp_path):
    process, program = start_waiting("-o", tmp_path / "capture", "--", "dotnet", observed, "wait")
    other_tool(cached("tools/dotnet-dump"), "collect", "-p", program, "--type", "Triage", "-o", tmp_path / "core",
               env=os.environ | {"DOTNET_ROLL_FORWARD": "Major"})
    process.communicate("\n", timeout=60)
    assert process.returncode == 0 and (tmp_path / "core").read_bytes().startswith(b"\x7fELF")
    assert tiers_in(tmp_path / "capture", "Observed.Churn")


def test_a_crash_is_dumped_and_captured(observed, tmp_path):
    settings = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpType": "3",
                "DOTNET_DbgMiniDumpName": str(tmp_path / "core")}
    done = jit("-o", tmp_path / "capture", "--", "dotnet", observed, "signals", "NoSuchSignal",
               status=128 + signal.SIGABRT, env=os.environ | settings)
    assert "Dump successfully written" in done.stdout + done.stderr and tiers_in(tmp_path / "capture", "Observed.Main")


def test_a_signal_that_the_program_handles_is_not_held(observed, tmp_path):
    process, program = start_waiting("-o", tmp_path / "capture", "--", "dotnet", observed, "signals", "SIGHUP")
    waits = []
    for _ in range(10):
        start = time.monotonic()
        os.kill(program, signal.SIGHUP)
        process.stdout.readline()
        waits.append(time.monotonic() - start)
    process.communicate("\n", timeout=60)
    assert min(waits) < 0.3


def test_a_set_user_id_program_keeps_its_privileges():
    if os.geteuid() != 0:
        pytest.skip("only root can make such a program for another user")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        tool, program = shutil.copy(TOOL, folder), shutil.copy(shutil.which("id"), folder)
        shutil.chown(program, user=1)
        os.chmod(program, 0o4755)
        command, options = ["sh", "-c", '"$0" -u; true', program], {"user": 2, "cwd": folder}
        under_jit = subprocess.run([tool, "jit", "--methods", "Any", "--", *command], capture_output=True, text=True,
                                   env={"PATH": os.defpath}, **options)
        assert "is not a .NET program" in under_jit.stderr and under_jit.stdout == other_tool(*command, **options)
