"""`methods --missing` against crossgen2's log, and `--conditional` against what the runtime rejects."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import (CORELIB, DEMO, ROOT, SAMPLES, cached, crossgen2, csharp_compiler, document, framework, other_tool,
                     run, text)
from pe import Pe
from runtimes import installed_host

PROGRAMS = ROOT / "tests/programs"
# What crossgen2 --verbose says for each reason. It is silent about the methods that it never tries.
LOGGED = {
    "always-throws": "it always throws",
    "boxing": "CORINFO_BOX_THIS|`uint16` requires",
    "hardware-intrinsics": "non version resilient signature|Abi unstable type .*Vector128",
    "missing-reference": "Failed to load assembly 'System.Text.RegularExpressions'",
    "pinvoke": "IL code could not be found|CookieForPInvokeCalliSig",
    "runtime-helper": "GETREFANY|GETSYNCFROMCLASSHANDLE|getMethodSync|INITINSTCLASS",
    "static-virtual": "pConstrainedResolvedToken",
    "tail-call": "getTailCallHelpers",
    "unsafe-accessor": "IL code could not be found",
    "unstable-layout": "non version resilient signature|Abi unstable type .*Int128",
    "vector-t": "non version resilient signature|Abi unstable type .*Numerics.Vector`1",
}
SILENT = {"aggressive-optimization", "bypassed", "inlined-or-unused", "open-generic", "varargs"}
GONE_IN_11 = {"hardware-intrinsics", "static-virtual", "unstable-layout", "vector-t"}


def path_of(signature):
    """`Type.Method`, from our spelling or crossgen2's."""
    return re.sub(r"(?<=\w)(`\d+)?<[^()]*?>(?=\.|$)", "", signature.split("(")[0]).split()[-1].replace("+", ".")


def missing(*arguments):
    """Async variants have tests of their own."""
    return {path_of(method["name"]): method for method in document("methods", *arguments, "--missing")["methods"]
            if not method["name"].startswith("[async]")}


@pytest.fixture(scope="module")
def il(tmp_path_factory):
    path = tmp_path_factory.mktemp("missing") / "Missing.dll"
    csharp_compiler("-target:library", "-unsafe", f"-out:{path}", PROGRAMS / "Missing.cs",
                    references="linux-x64-8.0.31")
    return Pe(path).replace(bytes.fromhex("2011ca117a58"), bytes.fromhex("00000000fe14")).save(path)


def compile_without_regex(il, folder, version):
    references = [file for file in framework(f"linux-x64-{version}").glob("*.dll") if "RegularExp" not in file.name]
    compiler = cached(f"nuget/microsoft.netcore.app.crossgen2.linux-x64/{version}/tools/crossgen2")
    return other_tool(compiler, "--optimize", "--verbose", *(f"--reference={file}" for file in references), "--out",
                      folder / il.name, il)


@pytest.mark.parametrize("version", ["8.0.31", "10.0.12", "11.0.0"])
def test_each_reason_agrees_with_the_compilers_log(il, tmp_path, version):
    log = compile_without_regex(il, tmp_path, version)
    tried = {path_of(name) for name in re.findall(r"^Compiling \[Missing\](.*)", log, re.MULTILINE)}
    refused = {path_of(name): why for name, why in re.findall(r"Method `\[Missing\](.*)` was not compiled (.*)", log)}
    found = missing(tmp_path / il.name)

    assert refused.keys() <= found.keys()
    for path, method in found.items():
        reason = method["likely_reason"]
        named = re.sub("(?<=.)(?=[A-Z])", "-", path.split(".")[0]).lower()
        assert reason == ("vector-t" if re.match(r"Compiled\.<Waits>.*MoveNext", path) else named), path
        assert path not in tried if reason in SILENT else re.search(LOGGED[reason], refused[path]), path
    gone = GONE_IN_11 if version == "11.0.0" else set()
    assert {method["likely_reason"] for method in found.values()} == (LOGGED.keys() | SILENT) - gone
    compiled = {path_of(method["name"]) for method in document("methods", tmp_path / il.name)["methods"]}
    assert compiled == tried - refused.keys()

    assert found["InlinedOrUnused.Inlined"]["evidence"] == "inlined"
    assert "evidence" not in found["InlinedOrUnused.Unused"]
    assert found["Pinvoke.puts"]["evidence"] == "marshals string"
    if not gone:
        assert found["HardwareIntrinsics.Inlines"]["evidence"].startswith("in HardwareIntrinsics.Used(int), IL_")
        assert [*missing(tmp_path / il.name, "Compiled.Waits")] == [path for path in found if "<Waits>" in path]


def test_a_partial_image_says_so(il, tmp_path):
    crossgen2("--partial", "--out", tmp_path / il.name, il)
    assert missing(tmp_path / il.name)["Compiled.Checked"]["likely_reason"] == "partial-image"


def test_a_composite_and_its_components_have_what_the_assemblies_have_alone(il, tmp_path):
    crossgen2("--composite", "--out", tmp_path / "Both.r2r.dll", il, SAMPLES / "il/Demo.dll")
    both, demo = missing(tmp_path / "Both.r2r.dll"), missing(DEMO)
    assert missing(tmp_path / "Demo.dll") == demo != {}
    assert both == demo | missing(tmp_path / il.name)
    assert both["Pinvoke.puts"]["assembly"] == "Missing"


def test_text_has_the_methods_and_their_count_by_reason():
    image = framework("linux-x64-11.0.0") / CORELIB
    report = document("methods", image, "--missing")
    counts = Counter(method["likely_reason"] for method in report["methods"])
    assert {row["likely_reason"]: row["count"] for row in report["reasons"]} == counts
    assert counts["unknown"] < len(report["methods"]) / 500
    listed, summary = text("methods", image, "--missing").split("\n\nBy reason:\n")
    assert "Inferred reason" in listed
    assert [line.split()[:2] for line in listed.splitlines()[2:]] == [
        [method["token"], method["likely_reason"]] for method in report["methods"]]
    assert {line.split()[1]: int(line.split()[0]) for line in summary.strip().splitlines()[1:]} == counts


@pytest.mark.parametrize("arguments, status, message", [
    (["disasm", DEMO, "NeverPrecompiled"], 1, "methods --missing"),
    (["methods", DEMO, "Bag.Count", "--missing"], 1, "no method that matches lacks native code"),
    (["methods", DEMO, "Bag.Cuont", "--missing"], 1, "nearest: Demo.Bag.Count"),
    (["methods", DEMO, "Flow.Switch", "--conditional"], 1, "no method that matches has a condition"),
    (["methods", DEMO, "--missing", "--conditional"], 2, "give one of them"),
    (["methods", DEMO, "--missing", "--rva", "10"], 2, "has no address"),
    (["methods", SAMPLES / "captures/Shelf-1.capture", "--missing"], 2, "is a JIT capture"),
])
def test_messages(arguments, status, message):
    assert message in run(*arguments, status=status).stderr


def test_the_runtime_rejects_the_methods_whose_conditions_fail(tmp_path):
    def compile_il(name, *options):
        csharp_compiler(f"-out:{tmp_path / name}", *options, PROGRAMS / "Conditional.cs", references="linux-x64-8.0.31")
        return tmp_path / name

    def compiled_by_jit(**settings):
        listing = tmp_path / "jit.txt"
        listing.write_text("")
        settings |= {"JitStdOutFile": str(listing), "JitDisasmSummary": "1"}
        other_tool(installed_host(), app, env=os.environ | {f"DOTNET_{key}": value for key, value in settings.items()})
        return set(re.findall(r"JIT compiled (Conditional):(\w+)", listing.read_text()))

    def needing(report, test):
        return {tuple(path_of(method["name"]).split(".")) for method in report["methods"]
                if any(map(test, method["conditions"]))}

    def needs_aes(condition):
        return "Aes" in condition.get("present", [])

    if "aes" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor has no AES")
    (tmp_path / "app").mkdir()
    pair = compile_il("app/Pair.dll", "-target:library", "-define:PAIR")
    program, app = compile_il("App.dll", f"-reference:{pair}"), tmp_path / "app/App.dll"
    app.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "framework": {"name": "Microsoft.NETCore.App", "version": "11.0.0"}, "rollForward": "Major",
        "configProperties": {"System.Globalization.Invariant": True}}}))

    crossgen2("--reference", pair, "--instruction-set", "x86-64-v2,aes", "--out", app, program)
    report = document("methods", app, "--conditional")
    assert any(map(needs_aes, report["image_conditions"]))
    assert compiled_by_jit() == set() and len(compiled_by_jit(EnableAES="0")) == 5

    crossgen2("--reference", pair, "--out", app, program)
    report = document("methods", app, "--conditional")
    assert not any(map(needs_aes, report["image_conditions"])) and compiled_by_jit() == set()
    assert compiled_by_jit(EnableAES="0") == needing(report, needs_aes) == {("Conditional", "Encrypts")}
    shutil.copy(compile_il("Pair.dll", "-target:library", "-define:PAIR;WIDER"), pair)
    layouts = needing(report, lambda condition: condition["kind"] in ("type-layout", "field-offset")
                      and "Pair" in condition["text"])
    assert compiled_by_jit() == layouts >= {("Conditional", "Reads")}
    assert "int Conditional.Reads(Pair[] pairs)\n    check " in text("methods", app, "--conditional")


def test_inlining_across_assemblies_is_conditional_on_their_il_or_their_build():
    image = [SAMPLES / "cross-module/Shop.dll", "-r", SAMPLES / "il", "-r", framework("linux-x64-11.0.0")]
    report = document("methods", *image, "--conditional")
    fixups = {method["name"]: {fixup["name"] for fixup in method["fixups"] if fixup["name"].startswith("check ")}
              for method in document("dump", *image, "--bare", "--fixups")["methods"]}
    assert {method["name"]: {condition["text"] for condition in method["conditions"]}
            for method in report["methods"]} == {name: checks for name, checks in fixups.items() if checks}
    assert "il-body" in [row["kind"] for row in report["kinds"]]
    assert "check build of Stock: MVID " in text("methods", SAMPLES / "bubble/Shop.dll", "--conditional")
