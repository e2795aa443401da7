"""Every image of every real framework."""

import os
import re
import subprocess

import pytest

from harness import BUILD, FRAMEWORKS, TOOL, document, framework, other_tool


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_every_image_dumps_and_lists_and_agrees_with_itself(name):
    system, architecture, _ = name.split("-")
    files = [file for file in document("info", framework(name))["files"] if file["kind"] == "r2r"]
    assert len(files) > 70
    assert {(file["os"][:3], file["architecture"]) for file in files} == {
        (system[:3], {"arm": "arm32"}.get(architecture, architecture))}

    # Listing all would take most of the tests' time. Each release and each target is whole at least once.
    is_whole = "R2RSCOPE_WHOLE_CORPUS" in os.environ or re.match(r"linux-(x64|arm)-|.*-10\.", name)
    listed = files if is_whole else files[::5]
    for file in listed:
        has_code = any(section["name"] == "RuntimeFunctions" and section["size"] for section in file["sections"])
        for arguments in [["dump", "--section", "all"]] + [["dump"], ["disasm"]] * has_code:
            process = subprocess.run([TOOL, *arguments, "--jobs=1", file["path"]], stdout=subprocess.DEVNULL,
                                     stderr=subprocess.PIPE, text=True)
            assert (process.returncode, process.stderr) == (0, "")

    verified = document("verify", framework(name), "--round-trip", "--jobs=1", status=None)
    assert [each for each in verified["findings"] if each["severity"] != "note"][:10] == verified["diagnostics"] == []
    assert verified["summary"]["images"] == len(files)
    assert verified["summary"]["methods_with_il"] > 0.95 * verified["summary"]["methods"] > 50_000
    assert all(kind["blobs"] == kind["same_bytes"] for kind in verified["round_trip"])

    *faults, instructions = other_tool(BUILD / "check_images", *(file["path"] for file in listed)).splitlines()
    assert faults[:10] == []
    assert int(instructions) > (2_000_000 if is_whole else 100_000)
