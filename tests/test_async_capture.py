"""Runtime-async methods in a capture, against the same methods in an image."""

import re
from types import SimpleNamespace

import pytest

from harness import crossgen2, document, only_method, run, text
from runtimes import compile_program


@pytest.fixture(scope="module")
def awaiting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awaiting")
    program = compile_program("Awaiting", folder, "-features:runtime-async=on", release=11)
    run("jit", "-o", folder / "capture", "--full-opts", "--methods", "Awaiting.*", "--", "dotnet", program)
    (folder / "out").mkdir()
    crossgen2(program, "--out", folder / "out/Awaiting.dll")
    return SimpleNamespace(capture=folder / "capture", image=folder / "out/Awaiting.dll")


def test_variants_are_told_apart(awaiting):
    bodies = {method["name"]: method for method in document("disasm", awaiting.capture, "Pause", "--il")["methods"]}
    name = "System.Threading.Tasks.Task<int> Awaiting.Pause(int count)"
    assert set(bodies) == {name, "[async] " + name}
    multiplies = {key for key, method in bodies.items()
                  if any("0x10e1" in line["text"] for line in method["instructions"])}
    has_il = {key for key, method in bodies.items() if "ldc.i4 4321" in str(method)}
    assert multiplies == has_il == {"[async] " + name}
    variant = "[async] System.Threading.Tasks.ValueTask<int> Awaiting.Echo<int>(int value)"
    assert variant in text("methods", awaiting.capture)


def test_each_variant_is_compared_with_its_own(awaiting):
    result = document("diff", awaiting.image, awaiting.capture, "Awaiting.Pause", status=1)
    paired = [method for method in result["changed"] if method["base_size"] and method["new_size"]]
    assert sorted(method["name"].startswith("[async]") for method in paired) == [False, True]
    assert result["added"] == [] and not any("base_name" in method for method in paired)


def test_what_an_await_keeps(awaiting):
    pattern = "[async] System.Threading.Tasks.Task<int> Awaiting.Pause(int count)"
    (point,) = only_method("dump", awaiting.capture, pattern)["suspension_points"]
    (kept,) = point["variables"]
    listing = text("disasm", awaiting.capture, pattern)
    assert kept["name"] == "count" and f"; await 0 keeps count at +{kept['offset']:#x}" in listing
    assert re.search(rf"mov +(dword ptr )?\[r\w+\+{kept['offset']:#x}\], e", listing)
    assert document("verify", awaiting.capture, "--round-trip")["findings"] == []
