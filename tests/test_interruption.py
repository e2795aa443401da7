"""A run that cannot finish says why, and leaves the file that it was to replace."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from harness import DEMO, TOOL, framework, run

OLD = b"what was there"


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/result").write_bytes(OLD)
    return tmp_path / "out/result"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def waiting_run(image, output, **options):
    """A run that has opened its image and its output, and waits for more addresses."""
    process = subprocess.Popen([TOOL, "symbolize", image, "-o", output], stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                               **options)
    # No pipe holds this much, so the write ends only once the run is reading.
    process.stdin.write(b"\n" * (1 << 21))
    process.stdin.flush()
    assert len(contents(output.parent)) == 2
    return process


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(output, ending):
    process = waiting_run(DEMO, output, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL))
    process.send_signal(ending)
    assert (process.wait(), process.stderr.read()) == (-ending, b"r2rscope: interrupted\n")
    assert contents(output.parent) == {"result": OLD}


def test_nohup_still_works(output):
    process = waiting_run(DEMO, output, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    process.communicate(b"11090\n")
    assert process.returncode == 0 and b"Flow.Regions" in output.read_bytes()


def test_a_file_that_is_cut_while_it_is_read(output, tmp_path):
    image = shutil.copy(DEMO, tmp_path / "Cut\x1b.dll")
    process = waiting_run(image, output)
    os.truncate(image, 0)
    (line,) = process.communicate(b"11090\n")[1].decode().splitlines()
    assert line.startswith(f"r2rscope: {tmp_path}/Cut\\u001b.dll: the file was cut short")
    assert (process.returncode, contents(output.parent)) == (2, {"result": OLD})


WRITERS = [["disasm"], ["dump", "--format", "json"], ["dump", "--section", "all"], ["methods", "--format", "json"],
           ["info", "--format", "json"], ["verify", "--format", "json"], ["export"], ["export", "--as", "r2rmap"]]


@pytest.mark.parametrize("arguments", WRITERS, ids=" ".join)
def test_a_disk_that_fills_up(output, arguments):
    image = framework("linux-x64-8.0.31") / "System.Linq.dll"
    process = run(*arguments, image, "-o", output, status=2,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    (line,) = process.stderr.splitlines()
    assert line.startswith(f"r2rscope: cannot write {output.parent}/") and line.endswith("File too large")
    assert contents(output.parent) == {"result": OLD}
    with open("/dev/full", "wb") as full:
        process = subprocess.run([TOOL, *arguments, image, "-o", "-"], stdout=full, stderr=subprocess.PIPE)
    assert (process.returncode, process.stderr) == (
        2, b"r2rscope: cannot write to standard output: No space left on device\n")
