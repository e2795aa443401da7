"""What scripts/sanitize runs in its builds. A sanitizer's report fails the process."""

import os
import subprocess

import pytest

from harness import ROOT, SAMPLES, framework

FOUND = sorted(ROOT.glob("fuzz/found/*/*"))
SHARDS = 6


def assert_clean(*command, statuses=(0,), **settings):
    process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
                             env={**os.environ, **settings})
    assert process.returncode in statuses, process.stdout[-20000:]


@pytest.mark.parametrize("shard", range(SHARDS))
def test_unit_tests(shard):
    assert_clean(ROOT / "build/sanitize/unit_tests", GTEST_TOTAL_SHARDS=str(SHARDS), GTEST_SHARD_INDEX=str(shard))


def replay(target, *inputs):
    assert inputs and all(path.is_file() for path in inputs), "or it would start to fuzz"
    assert_clean(ROOT / "build/sanitize/fuzz", f"--target={target}", "-malloc_limit_mb=128", *inputs)


@pytest.mark.parametrize("path", FOUND, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_what_a_fuzzer_found(path):
    replay(path.parent.name, path)


def test_the_samples_go_through_the_whole_pipeline():
    replay("pipeline", *SAMPLES.glob("*/*.dll"), *SAMPLES.glob("*/*.capture"))


@pytest.mark.parametrize("name", ["linux-x64-11.0.0", "linux-arm64-8.0.31", "win-x86-3.1.32"])
@pytest.mark.parametrize("command", ["methods", "disasm --il", "dump --format json", "verify --round-trip", "size",
                                     "export"])
def test_threads(command, name, tmp_path):
    """The image has methods enough for several pieces of each parallel loop."""
    assert_clean(ROOT / "build/threads/r2rscope", *command.split(), framework(name) / "System.Collections.dll",
                 "--jobs=4", "-o", tmp_path / "output")
