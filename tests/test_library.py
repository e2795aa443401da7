"""The shared library's diff, size and verify give what the commands do."""

import json
import subprocess

import pytest

from harness import BUILD, DEMO, SAMPLES, document, framework, only_method, run

CAPTURE = SAMPLES / "captures/Shelf-1.capture"


def call(command, paths, options):
    request = json.dumps({"paths": paths, **options}, default=str)
    return subprocess.run([BUILD / "api_results", command, request], capture_output=True, text=True, timeout=120)


def assert_agrees(ours, theirs, where=""):
    """The command leaves out what is empty, and the name of the only file."""
    if isinstance(ours, dict):
        for key, value in ours.items():
            if key in theirs:
                assert_agrees(value, theirs[key], f"{where}.{key}")
            else:
                assert not value or key == "file", f"{where}.{key}"
    elif isinstance(ours, list):
        assert len(ours) == len(theirs), where
        for index, pair in enumerate(zip(ours, theirs)):
            assert_agrees(*pair, f"{where}[{index}]")
    else:
        assert ours == theirs, where


def agreed(command, *paths, **options):
    options = {key.replace("_", "-"): value for key, value in options.items()}
    arguments = []
    for key, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            arguments.append(each if key == "pattern" else f"--{key}" if each is True else f"--{key}={each}")
    printed = run(command, *paths, *arguments, "--format", "json", status=None)
    called = call(command, paths, options)
    assert called.returncode == 0, called.stderr
    result = json.loads(called.stdout)
    assert printed.returncode == (2 if result["diagnostics"] else result["fails"])
    assert_agrees({key: value for key, value in result.items() if key != "fails"}, json.loads(printed.stdout))
    return result


def test_diff_of_images():
    base = SAMPLES / "net10/Demo.dll"
    result = agreed("diff", base, DEMO, listings=3, max_growth="-50%", metric=["instructions", "gc-size"])
    assert result["budget"]["exceeded"] and sum(bool(each["listing"]) for each in result["changed"]) == 3
    result = agreed("diff", base, DEMO, pattern="Flow|Bag", regex=True, listings=999, gc=True, debug_info=True,
                    unwind=True, syntax="att")
    assert result["changed"] and all(each["listing"] for each in result["changed"])
    assert not agreed("diff", DEMO, DEMO.parent)["fails"]
    assert agreed("diff", DEMO, CAPTURE, listings=0)["removed"]


def test_diff_of_folders():
    result = agreed("diff", SAMPLES / "composite", SAMPLES / "il", listings=0, max_growth="100%")
    assert result["lost"] and result["lost_assemblies"] and result["other_files"] and result["budget"]["exceeded"]
    assert agreed("diff", SAMPLES / "bubble", SAMPLES / "composite", listings=0)["files"]


def test_diff_of_two_releases():
    old, new = (framework(f"linux-x64-{version}") / "System.Linq.dll" for version in ("9.0.20", "10.0.12"))
    result = agreed("diff", old, new, listings=20)
    assert result["added"] and any(each["base_name"] for each in result["changed"])


def test_size():
    assert agreed("size", DEMO)["file_size"] == DEMO.stat().st_size
    assert len(agreed("size", DEMO, SAMPLES / "composite", CAPTURE, by=["file", "part"])["groups"]) == 5
    assert any(each["instances"] for each in agreed("size", DEMO, by=["generic"])["groups"])
    result = agreed("size", DEMO.parent, base=[SAMPLES / "net10"], by=["type", "method"], top=3)
    assert len(result["groups"]) == 4 and result["base_file_size"] == (SAMPLES / "net10/Demo.dll").stat().st_size


def test_verify(tmp_path):
    result = agreed("verify", DEMO, SAMPLES / "composite", tmp_path / "absent", round_trip=True)
    assert result["summary"]["images"] == 2 and result["diagnostics"] and not result["fails"]
    assert all(each["blobs"] > 0 for each in result["round_trip"])
    # A push of another register than the unwind info says.
    start = bytes.fromhex("".join(each["bytes"] for each in only_method("disasm", DEMO, "Bag.Count")["instructions"]))
    (tmp_path / "Demo.dll").write_bytes(DEMO.read_bytes().replace(start, b"\x56" + start[1:]))
    result = agreed("verify", tmp_path)
    assert result["fails"] and "prolog-mismatch" in [each["code"] for each in result["findings"]]


@pytest.mark.parametrize("command, paths", [
    ("diff", [DEMO, SAMPLES / "src"]), ("size", [SAMPLES / "absent"]), ("verify", [SAMPLES / "il/Demo.dll"])])
def test_an_input_that_is_unusable_throws_what_the_command_says(command, paths):
    said = document(command, *paths, status=2)["diagnostics"][-1]
    called = call(command, paths, {})
    assert (called.returncode, called.stderr) == (2, f"{said['code']}: {said['message']}\n")


@pytest.mark.parametrize("command, paths, options, words", [
    ("diff", [DEMO, DEMO], {"metric": ["speed"]}, "no metric 'speed'"),
    ("diff", [DEMO, DEMO], {"max-growth": ""}, "is not a percentage"),
    ("size", [DEMO], {"by": ["colour"]}, "not 'colour'"),
    ("size", [], {}, "names no file"),
    ("verify", [], {}, "names no file")])
def test_a_request_that_makes_no_sense_throws(command, paths, options, words):
    called = call(command, paths, options)
    assert called.returncode == 2 and called.stderr.startswith("usage: ") and words in called.stderr
