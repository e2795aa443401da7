"""A program under `jit`, and its children, against the same without it."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from harness import TOOL, crossgen2, document, other_tool, run, unavailable
from runtimes import RELEASES, compile_program, make_host


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    return compile_program("Observed", tmp_path_factory.mktemp("observed"))


def start(*command):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                               text=True,
                               start_new_session=True)
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.parametrize("release", RELEASES)
def test_it_and_its_child_see_the_same_variables(observed, release, tmp_path):
    command = ["sh", "-c", 'env; exec "$@"', "sh", make_host(tmp_path / "dotnet", release), observed, "parent"]
    variables = {"PATH": os.environ["PATH"], "DOTNET_JitDisasm": "NoSuchMethod", "DOTNET_ReadyToRun": "1"}
    plain = other_tool(*command, env=variables)
    assert plain.count("DOTNET_JitDisasm=NoSuchMethod") == 3
    assert run("jit", "-o", tmp_path / "capture", "--full-opts", "--", *command, env=variables).stdout == plain
    (main,) = document("disasm", tmp_path / "capture", "Observed.Main")["methods"]
    assert main["tier"] == "FullOpts" and any("PrintVariables" in line["text"] for line in main["instructions"])


@pytest.mark.parametrize("release", [8, 10, 11])
def test_so_does_a_program_that_is_precompiled(observed, release, tmp_path):
    crossgen2(observed, "--out", tmp_path / observed.name, version=RELEASES[release])
    shutil.copy(observed.with_suffix(".runtimeconfig.json"), tmp_path)
    command = [make_host(tmp_path / "dotnet", release), tmp_path / observed.name, "parent"]
    assert run("jit", "-o", tmp_path / "capture", "--", *command, env={}).stdout == other_tool(*command, env={})


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_each_signal_arrives_once(observed, send, sent, tmp_path):
    process = start(TOOL, "jit", "-o", tmp_path / "capture", "--", "dotnet", observed, "signals", sent.name)
    for count in (1, 2):
        send(process.pid, sent)
        assert process.stdout.readline() == f"signal {count}\n"
        time.sleep(0.6)
    assert process.communicate("\n", timeout=60)[0] == "" and process.returncode == 0


@pytest.mark.parametrize("before", ["head -c 2M /dev/zero > $TMPDIR/filler;", ""])
def test_a_full_temporary_folder_is_named(observed, before, tmp_path):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode != 0:
        unavailable("this user cannot mount a small file system")
    (tmp_path / "small").mkdir()
    (tmp_path / "capture").write_text("earlier")
    result = subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c",
                             f'mount -t tmpfs -o size=400k none $TMPDIR || exit; {before} exec "$@"', "sh",
                             TOOL, "jit", "-o", tmp_path / "capture", "--full-opts", "--", "dotnet", observed,
                             "variables"],
                            env=os.environ | {"TMPDIR": str(tmp_path / "small")}, capture_output=True, text=True)
    assert result.returncode == 2 and f"the temporary folder {tmp_path}/small is full" in result.stderr
    assert (result.stdout == "") == bool(before) and (tmp_path / "capture").read_text() == "earlier"


def test_a_program_that_skips_shutting_down_is_still_captured(observed, tmp_path):
    run("jit", "-o", tmp_path / "capture", "--", "dotnet", observed, "vanish")
    assert document("methods", tmp_path / "capture", "Observed.Main")["methods"]


def test_a_capture_is_private_and_is_not_replaced_by_an_empty_one(observed, tmp_path):
    capture, command = tmp_path / "capture", ["--", "dotnet", observed, "variables"]
    run("jit", "-o", capture, *command)
    contents = capture.read_bytes()
    assert capture.stat().st_mode & 0o777 == 0o600
    assert "compiled no such method" in run("jit", "-o", capture, "--methods", "Typo", *command, status=2).stderr
    assert capture.read_bytes() == contents
