"""The two bodies that .NET 11 gives a method that returns a task, against what its runtime has to compile."""

import json
import os
import re

import pytest

from harness import CORELIB, ROOT, crossgen2, csharp_compiler, document, framework, only_method, other_tool


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awaits")
    il, image = folder / "Awaits.dll", folder / "app/Awaits.dll"
    image.parent.mkdir()
    csharp_compiler("-features:runtime-async=on", f"-out:{il}", ROOT / "tests/programs/Awaits.cs",
                    references="linux-x64-11.0.0")
    crossgen2(il, "--out", image, version="11.0.0")
    image.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "framework": {"name": "Microsoft.NETCore.App", "version": "11.0.0"}}}))
    return image


def missing(*arguments):
    return [(re.search(r"(\w+)(<\w+>)?\(", method["name"])[1], method.get("async_variant", False),
             method["likely_reason"]) for method in document("methods", *arguments, "--missing")["methods"]]


def test_each_variant_that_lacks_code_is_listed(image):
    assert missing(image) == [("NeverAwaited", True, "not-awaited"), ("Hot", False, "aggressive-optimization"),
                              ("Hot", True, "aggressive-optimization")]
    name = "[async] System.Threading.Tasks.Task Awaits.NeverAwaited()"
    assert only_method("methods", image, name, "--missing")["name"] == name


def test_the_variants_that_the_runtime_compiles_are_listed(image, tmp_path):
    log = tmp_path / "jit.txt"
    other_tool("dotnet", image, env=os.environ | {"DOTNET_JitStdOutFile": str(log), "DOTNET_JitDisasmSummary": "1"})
    assert set(re.findall(r"JIT compiled Awaits:(\w+)", log.read_text())) == {"Hot"}
    assert "JIT compiled System.Threading.Tasks.Task:Delay(int) " in log.read_text()
    assert missing("System.Private.CoreLib", "Task.Delay(int)") == [("Delay", True, "not-awaited")]


def test_an_older_runtime_has_no_variants():
    assert document("methods", framework("linux-x64-10.0.12") / CORELIB, "Task.Delay", "--missing",
                    status=1)["methods"] == []


def test_the_async_variant_of_a_plain_method_is_compiled_from_its_il(image):
    def il(name):
        method = only_method("disasm", image, name, "--il")
        return [note["text"].strip() for line in method["instructions"] for note in line.get("notes", [])
                if note["kind"] == "il"]

    plain = "System.Threading.Tasks.Task<int> Awaits.Forwards(int value)"
    assert il(f"[async] {plain}") == il(plain) and "IL_0002: mul" in il(plain)
    assert il("System.Threading.Tasks.Task<int> Awaits.Suspends(int value)") == []
    assert document("verify", image)["findings"] == []
