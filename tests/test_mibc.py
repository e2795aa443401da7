"""MIBC profiles: those of Microsoft's runtime packs, and ours as crossgen2, the SDK and the runtime take them."""

import os
import shutil
import zipfile

import pytest

from harness import (DEMO, ROOT, SAMPLES, TOOL, cached, crossgen2, csharp_compiler, document, framework,
                     only_method, other_tool, run, sdk_folder, text)
from runtimes import compile_program, make_host


def standard_profile(version):
    return cached(f"nuget/microsoft.netcore.app.runtime.linux-x64/{version}/tools/StandardOptimizationData.mibc")


def counts(method):
    return [(record["il"], record["other"], *record["values"]) for record in method["records"]
            if record["kind"].startswith(("Edge", "BasicBlock"))]


def test_a_runtime_packs_profile_says_what_crossgen2_embeds_of_it():
    profile = standard_profile("11.0.0")
    (file,) = document("info", profile)["files"]
    assert file["kind"] == "mibc"
    assert file["profiled_methods"] == sum(each["profiled_methods"] for each in file["assemblies"]) > 40000

    # The compiler's reading of the same file is in the framework that was built with it.
    image = framework("linux-x64-11.0.0") / "System.Text.Json.dll"
    (section,) = document("dump", image, "--section", "pgo")["sections"]
    embedded = [counts(each) for each in section["entries"] if ".Utf8JsonReader." in each["method"].partition("(")[0]]
    ours = [counts(method) for method in document("dump", profile, "Utf8JsonReader")["methods"]]
    assert len(embedded) > 15 and all(each in ours for each in embedded)


def test_the_framework_has_the_methods_of_its_profile():
    result = document("methods", framework("linux-x64-6.0.36") / "System.Text.Json.dll", "--mibc",
                      standard_profile("6.0.36"))
    own = [method for method in result["methods"] if "outside" not in method]
    assert len(own) > 300 and sum(method["precompiled"] for method in own) > 0.95 * len(own)
    assert not any(method["precompiled"] for method in result["methods"] if "outside" in method)
    assert sum(result["profile"].values()) == document("info", standard_profile("6.0.36"))["files"][0][
        "profiled_methods"]


@pytest.fixture(scope="module")
def reflected(tmp_path_factory):
    """A folder with the program's IL, captures of three of its runs, and their profile."""
    folder = tmp_path_factory.mktemp("reflected")
    program = compile_program("Reflected", folder, "-unsafe")
    # Otherwise what is counted depends on how soon the runtime finds a method hot.
    count_all = {"DOTNET_TieredPGO_InstrumentOnlyHotCode": "0", "DOTNET_TC_CallCounting": "0"}
    for name, settings in [("all", {}), ("foreign", {}), ("hot", count_all)]:
        run("jit", "-o", folder / f"{name}.capture", "--", "dotnet", program, name, env=os.environ | settings)
    run("export", *sorted(folder.glob("*.capture")), "--as", "mibc", "-o", folder / "App.mibc")
    return folder


def jitted(*command, folder):
    """The instances reached by reflection that the JIT says it compiled."""
    summary = folder / "summary.txt"
    summary.unlink(missing_ok=True)
    other_tool(*command, env=os.environ | {"DOTNET_JitDisasmSummary": "1", "DOTNET_JitStdOutFile": str(summary)})
    lines = summary.read_text(errors="replace").splitlines() if summary.exists() else []
    return [line for line in lines if ":Reached_" in line]


def precompile(reflected, folder, *options, composite=False, il=None):
    folder.mkdir()
    shutil.copy(reflected / "Reflected.runtimeconfig.json", folder)
    output = ["--composite", SAMPLES / "il/Stock.dll"] if composite else []
    crossgen2(il or reflected / "Reflected.dll", *output, *options, "--out",
              folder / ("App.r2r.dll" if composite else "Reflected.dll"))
    return folder / "Reflected.dll"


def reached(image, profile):
    return [method for method in document("methods", image, "Reached_*", "--mibc", profile, status=None)["methods"]
            if "Guid" not in method["name"] and "<short>" not in method["name"]]


@pytest.mark.parametrize("composite", [False, True], ids=["folder", "composite"])
def test_instances_reached_by_reflection_are_no_longer_left_to_the_jit(reflected, composite, tmp_path):
    profile = reflected / "App.mibc"
    plain = precompile(reflected, tmp_path / "plain", composite=composite)
    assert len(jitted("dotnet", plain, folder=tmp_path)) == 40
    assert [method["precompiled"] for method in reached(plain, profile)] == [False] * 40

    guided = precompile(reflected, tmp_path / "guided", "--mibc", profile, composite=composite)
    assert jitted("dotnet", guided, folder=tmp_path) == []
    assert [method["precompiled"] for method in reached(guided, profile)] == [True] * 40

    dropped = [method for method in document("methods", guided, "--mibc", profile)["methods"]
               if "Reached_" in method["name"] and not method["precompiled"]]
    assert len(dropped) == len(jitted("dotnet", guided, "foreign", folder=tmp_path)) == 10
    assert {method["outside"] for method in dropped} == {"System.Private.CoreLib"}
    assert "Not precompiled: 10\n" in text("methods", guided, "Reached_*", "--mibc", profile)


def test_the_sdk_takes_the_profile_for_a_single_file(reflected, tmp_path):
    sdk_folder()
    shutil.copy(ROOT / "tests/programs/Reflected.cs", tmp_path)
    (tmp_path / "Reflected.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup>
        <OutputType>Exe</OutputType><TargetFramework>net11.0</TargetFramework>
        <AllowUnsafeBlocks>true</AllowUnsafeBlocks><InvariantGlobalization>true</InvariantGlobalization>
        <PublishReadyToRun>true</PublishReadyToRun><PublishSingleFile>true</PublishSingleFile>
      </PropertyGroup>
      <ItemGroup><PublishReadyToRunPgoFiles Include="{reflected / 'App.mibc'}" /></ItemGroup>
    </Project>""")
    other_tool("dotnet", "publish", tmp_path, "-r", "linux-x64", "--no-self-contained", "-o", tmp_path / "out",
               "--disable-build-servers")
    app = tmp_path / "out/Reflected"
    root = f"DOTNET_ROOT={sdk_folder().parent.parent}"
    assert jitted("env", root, app, folder=tmp_path) == []
    assert len(jitted("env", root, app, "foreign", folder=tmp_path)) == 10
    assert [method["precompiled"] for method in reached(app, reflected / "App.mibc")] == [True] * 40

    # The assemblies of a single file are in no file of their own.
    other_tool("env", root, TOOL, "jit", "-o", tmp_path / "single.capture", "--", app, "foreign")
    run("export", tmp_path / "single.capture", "--as", "mibc", "-o", tmp_path / "single.mibc")
    assert len(document("methods", tmp_path / "single.mibc", "Reached_*")["methods"]) == 10


def test_counts_and_likely_classes_reach_the_compiler(reflected, tmp_path):
    measure = only_method("dump", reflected / "App.mibc", "Program.Measure")
    assert sorted(count for *_, count in counts(measure)) == [1000, 3000]
    assert {name for record in measure["records"] if record["kind"] == "HandleHistogramTypes"
            for name in record["values"]} == {"Reflected.Square"}

    image = precompile(reflected, tmp_path / "guided", "--mibc", reflected / "App.mibc", "--embed-pgo-data")
    assert "typeof(Reflected.Square)" in text("disasm", image, "Program.Measure")
    (embedded,) = [entry for entry in document("dump", image, "--section", "pgo")["sections"][0]["entries"]
                   if "Measure" in entry["method"]]
    assert counts(embedded) == counts(measure)


def test_runs_and_profiles_merge(reflected, tmp_path):
    run("export", reflected / "App.mibc", reflected / "hot.capture", "--as", "mibc", "-o", tmp_path / "Twice.mibc")
    once, twice = (only_method("dump", file, "Program.Measure") for file in (reflected / "App.mibc",
                                                                             tmp_path / "Twice.mibc"))
    assert counts(twice) == [(il, other, 2 * count) for il, other, count in counts(once)]
    assert {record["kind"]: record["count"] for record in twice["records"]}["HandleHistogramTypes"] == 64
    assert {record["kind"]: record["other"] for record in twice["records"]}["NumRuns"] == 2
    assert text("methods", tmp_path / "Twice.mibc") == text("methods", reflected / "App.mibc")


def test_a_method_that_is_gone_costs_no_other(reflected, tmp_path):
    source = (ROOT / "tests/programs/Reflected.cs").read_text()
    (tmp_path / "Edited.cs").write_text(source.replace("Reached_Arrays", "Reached_Renamed"))
    csharp_compiler("-unsafe", f"-out:{tmp_path}/Reflected.dll", tmp_path / "Edited.cs", references="linux-x64-8.0.31")
    image = precompile(reflected, tmp_path / "stale", "--mibc", reflected / "App.mibc", il=tmp_path / "Reflected.dll")
    assert ["Reached_Renamed" in line for line in jitted("dotnet", image, folder=tmp_path)] == [True] * 4


def test_a_capture_of_an_older_runtime_gives_a_profile_without_its_assemblies(reflected, tmp_path):
    app = shutil.copytree(reflected, tmp_path / "app", ignore=shutil.ignore_patterns("*.capture", "*.mibc"))
    run("jit", "-o", tmp_path / "8.capture", "--", make_host(tmp_path / "host", 8), app / "Reflected.dll")
    shutil.rmtree(app)
    shutil.rmtree(tmp_path / "host")
    run("export", tmp_path / "8.capture", "--as", "mibc", "-o", tmp_path / "8.mibc")
    image = precompile(reflected, tmp_path / "guided", "--mibc", tmp_path / "8.mibc")
    assert jitted("dotnet", image, folder=tmp_path) == []


@pytest.mark.parametrize("packing", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
def test_a_zipped_profile_reads_as_the_plain_one(reflected, packing, tmp_path):
    with zipfile.ZipFile(tmp_path / "Zipped.mibc", "w", packing) as archive:
        archive.write(reflected / "App.mibc", "Zipped.mibc.dll")
    assert text("dump", tmp_path / "Zipped.mibc") == text("dump", reflected / "App.mibc")


def test_mistakes_leave_files_as_they_were(reflected, tmp_path):
    output = shutil.copy(reflected / "App.mibc", tmp_path)
    (tmp_path / "cut.capture").write_bytes((reflected / "all.capture").read_bytes()[:-9])
    (tmp_path / "cut.mibc").write_bytes((reflected / "App.mibc").read_bytes()[:-900])
    for bad, complaint in [(DEMO, "is a ReadyToRun image; a profile is made from captures"),
                           (SAMPLES / "captures/Shelf-1.capture", "capture the program again"),
                           (tmp_path / "cut.capture", "cut.capture: capture at offset"),
                           (tmp_path / "cut.mibc", "cut.mibc: ")]:
        assert complaint in run("export", reflected / "hot.capture", bad, "--as", "mibc", "-o", output, status=2).stderr
        assert text("dump", output) == text("dump", reflected / "App.mibc")
    assembly = shutil.copy(DEMO, tmp_path)
    assert "an assembly" in run("export", reflected / "hot.capture", "--as", "mibc", "-o", assembly, status=2).stderr
    assert "is not a MIBC profile" in run("methods", DEMO, "--mibc", DEMO, status=2).stderr
    assert "is a MIBC profile" in run("disasm", output, status=2).stderr
    assert "no method of the profile matches" in run("dump", output, "Nothing", status=1).stderr
    run("export", reflected / "hot.capture", "--as", "mibc", "-o", output)
    assert len(document("methods", output, "Reached_*")["methods"]) == 1
