"""Runs the C++ unit tests, one suite at a time, so that a single runner reports everything."""

import re
import subprocess

import pytest

from harness import BUILD, other_tool, unavailable

UNIT_TESTS = BUILD / "unit_tests"
SUITES = re.findall(r"^(\S+)\.", other_tool(UNIT_TESTS, "--gtest_list_tests"), re.MULTILINE)


@pytest.mark.parametrize("suite", SUITES)
def test_suite(suite):
    command = [UNIT_TESTS, f"--gtest_filter={suite}.*"]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout + process.stderr
    if skipped := re.search(r"Skipped\n(.*)", process.stdout):
        unavailable(skipped[1])
