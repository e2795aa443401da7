"""`startup` against the JIT's own summary of a run without it, on a web app and on a program for each cause."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from harness import ROOT, cached, crossgen2, csharp_compiler, document, framework, other_tool, run, sdk_folder, text
from pe import Pe
from runtimes import RELEASES, compile_program, make_host

PROGRAMS = ROOT / "tests/programs"
APART = {"recompiled", "shutdown"}


def startup(*command, options=(), status=0, **settings):
    """The program's output must stay out of the JSON."""
    environment = os.environ | {f"DOTNET_{name}": value for name, value in settings.items()}
    return json.loads(text("startup", "--format", "json", *options, "--", *command, env=environment, status=status))


def bodies(report, name=""):
    return [method for method in report["methods"] if name in method["name"] and method["cause"] not in APART]


def cause_of(report, name):
    (cause,) = {f"{method['cause']}: {method.get('detail', '')}" for method in bodies(report, name)} or {"none"}
    return cause


def short_names(report):
    def without_arguments(name):
        while (shorter := re.sub(r"(?<=[\w>])<[^<>]*>", "", name)) != name:
            name = shorter
        return name

    names = (re.search(r"(\.?\w+)\(", without_arguments(method["name"]).replace(".", "/").replace("//", "/."))
             for method in bodies(report))
    return Counter(name[1].lstrip(".") for name in names if name)


def summary_of(tmp_path, *command):
    """The last word of the name of each body that the JIT says it compiled for the first time, with no tracing."""
    listing = tmp_path / "summary.txt"
    other_tool(*command, env=os.environ | {"DOTNET_JitDisasmSummary": "1", "DOTNET_JitStdOutFile": str(listing),
                                           "DOTNET_TC_CallCountingDelayMs": "ffffff"})
    lines = [line for line in listing.read_text().splitlines() if "OSR" not in line]
    return Counter(re.search(r"JIT compiled (?:\(dynamicClass\)|[^:]*):[^(]*?(\w+)(?:\[[^(]*\])?\(", line)[1]
                   for line in lines)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Causes.dll and Missing.dll, precompiled for a release, each time in a new folder."""
    folder = tmp_path_factory.mktemp("causes")
    library = folder / "Missing.dll"
    csharp_compiler("-target:library", "-unsafe", f"-out:{library}", PROGRAMS / "Missing.cs",
                    references="linux-x64-8.0.31")
    Pe(library).replace(bytes.fromhex("2011ca117a58"), bytes.fromhex("00000000fe14")).save(library)
    program = compile_program("Causes", folder, f"-reference:{library}")
    host = cache(lambda release: make_host(folder / f"dotnet{release}", release))

    @cache
    def build(release=11, *options):
        out = tmp_path_factory.mktemp("app")
        shutil.copy(program.with_suffix(".runtimeconfig.json"), out)
        if "--composite" in options:
            crossgen2(program, library, *options, "--out", out / "Causes.r2r.dll")
        else:
            crossgen2(program, "--reference", library, *options, "--out", out / program.name, version=RELEASES[release])
            references = [each for each in framework(f"linux-x64-{RELEASES[release]}").glob("*.dll")
                          if "RegularExp" not in each.name]
            other_tool(cached(f"nuget/microsoft.netcore.app.crossgen2.linux-x64/{RELEASES[release]}/tools/crossgen2"),
                       "--optimize", *(f"--reference={each}" for each in references), *options, "--out",
                       out / library.name, library)
        return [host(release), out / program.name]

    build.il = [host(11), program]
    return build


@pytest.mark.parametrize("release", [8, 10, 11])
def test_each_reason_and_the_jits_own_summary(lab, release, tmp_path):
    report = startup(*lab(release))
    # The program needs this one too, but tracing has it compiled first.
    shared_with_tracing = Counter(["CreateAndCache"] if release == 10 else [])
    assert short_names(report) + shared_with_tracing == summary_of(tmp_path, *lab(release))
    expected = {"AggressiveOptimization.Hot": "aggressive-optimization", "Bypassed.Marked": "bypassed",
                "AlwaysThrows.Fail": "always-throws", "InlinedOrUnused.Unused": "inlined-or-unused",
                "TailCall.Explicit": "tail-call", "Boxing.Hash": "boxing", "RuntimeHelper.Locked": "runtime-helper",
                "MissingReference.Make": "missing-reference",
                "Causes.Accesses": "unsafe-accessor",
                "Pinvoke.Pointer": "pinvoke", "Causes.Reflected<Point>": "unseen-generic: only Causes.dll",
                "List<Point>.Insert": "cross-image-generic: Point is in Causes, outside the version bubble of System.",
                "Causes.Compares<double>": "cross-image-generic: T has a constraint, so double counts as",
                "Regex1_Scan": "dynamic-method: made by System.Text.RegularExpressions",
                "lambda_method": "dynamic-method: made by System.Linq.Expressions",
                "HomeMade": "dynamic-method: made with Reflection.Emit, for Causes"}
    before_11 = {"VectorT.Passed": "vector-t", "HardwareIntrinsics.Passed": "hardware-intrinsics",
                 "UnstableLayout.Passed": "unstable-layout", "StaticVirtual.Add<__Canon>": "static-virtual",
                 "IL_STUB_PInvoke": "stub: made by the runtime"}
    if release < 11:
        expected |= before_11
    else:
        assert [name for name in before_11 if bodies(report, name)] == []
    assert {name: cause_of(report, name)[:len(start)] for name, start in expected.items()} == expected


def test_the_figures_add_up_in_each_format(lab, tmp_path):
    capture = tmp_path / "capture"
    report = startup(*lab(), options=["--save", capture, "--max-time", "100s"])
    assert report == document("startup", capture) and capture.stat().st_mode & 0o777 == 0o600
    total = report["summary"]
    assert total["count"] == len(bodies(report)) and all(method["milliseconds"] > 0 for method in report["methods"])
    for parts in (bodies(report), report["assemblies"], [each for each in report["causes"] if each["delays_startup"]]):
        assert sum(part["milliseconds"] for part in parts) == pytest.approx(total["milliseconds"], abs=0.001 * 500)
    times = [row["milliseconds"] for row in report["generics"]]
    assert times == sorted(times, reverse=True)
    assert {row["name"] for row in report["generics"]} > {"System.Collections.Generic.List<T>", "Causes.Reflected<T>()"}
    assert bodies(report, "Causes.Compares")[0]["thread"] == 1
    for shown in (text("startup", capture), text("startup", capture, "--format", "markdown")):
        assert f"with {total['count']} bodies in {total['milliseconds']:.3f} ms" in shown
        assert all(cause["remedy"] in shown for cause in report["causes"] if cause["delays_startup"])

    run("startup", capture, "--max-methods", total["count"], "--max-time", total["milliseconds"] + 0.001)
    assert "--max-methods allows" in run("startup", capture, "--max-methods", total["count"] - 1, status=1).stderr
    failed = run("startup", capture, "--max-time", f"{total['milliseconds'] / 1001}s", "--format", "markdown", status=1)
    assert "**Failed:** start-up compiled for" in failed.stdout


def test_a_service_is_ended_and_later_work_is_kept_apart(lab):
    report = startup(*lab(), "serve", options=["--duration", "6"])
    causes = {method["name"]: method["cause"] for method in report["methods"]}
    assert causes["int Causes.Hot(int value)"] == "recompiled"
    assert causes["void System.Collections.Generic.Queue<Point>.Enqueue(Point item)"] == "shutdown"
    assert report["summary"]["count"] == len(bodies(report)) < len(report["methods"])


def test_a_program_that_fails_does_not_pass(lab):
    assert "exit status 3" in startup(*lab(), "fail", status=2)["diagnostics"][0]["message"]


def test_images_that_are_absent_partial_or_refused(lab, tmp_path):
    assert cause_of(startup(*lab.il), "Causes.Main") == "not-precompiled: Causes"
    assert cause_of(startup(*lab(), ReadyToRun="0"), "Causes.Main") == (
        "image-refused: Causes: precompiled code is turned off (DOTNET_ReadyToRun=0)")
    assert "Causes: it is of ReadyToRun 9," in cause_of(startup(lab()[0], lab(8)[1]), "Causes.Main")
    run("jit", "-o", tmp_path / "capture", "--", *lab.il)
    assert "these times are too long" in run("startup", tmp_path / "capture").stderr


def test_a_composite_that_is_whole_missing_or_stale(lab, tmp_path):
    host, program = lab(11, "--composite")
    assert not bodies(startup(host, program), "MissingReference.Make")
    copy = shutil.copytree(program.parent, tmp_path / "app")
    (copy / "Causes.r2r.dll").unlink()
    assert "Causes.r2r.dll, which is missing" in run("startup", "--", host, copy / program.name, status=2).stderr
    shutil.copy(program.with_name("Causes.r2r.dll"), copy)
    csharp_compiler("-target:library", "-unsafe", f"-out:{copy}/Missing.dll", PROGRAMS / "Missing.cs",
                    references="linux-x64-8.0.31")
    assert "from another build of Missing.dll" in run("startup", "--", host, copy / program.name, status=2).stderr


def test_a_profile_precompiles_what_reflection_reached(lab, tmp_path):
    startup(*lab(), options=["--save", tmp_path / "capture"])
    run("export", tmp_path / "capture", "--as", "mibc", "-o", tmp_path / "app.mibc")
    report = startup(*lab(11, "--mibc", tmp_path / "app.mibc"))
    assert not bodies(report, "Causes.Reflected") and not bodies(report, "InlinedOrUnused.Unused")
    partial = startup(*lab(11, "--mibc", tmp_path / "app.mibc", "--partial"))
    assert cause_of(partial, "Causes.Emitted") == "partial-image: "


def test_conditions_that_fail(tmp_path):
    if not {"aes", "avx2"} <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip("this processor lacks AES or AVX2")
    (tmp_path / "app").mkdir()
    pair, app = tmp_path / "app/Pair.dll", tmp_path / "app/Conditional.dll"

    def compile_pair(symbols):
        csharp_compiler(f"-out:{pair}", "-target:library", f"-define:{symbols}", PROGRAMS / "Conditional.cs",
                        references="linux-x64-8.0.31")

    compile_pair("PAIR")
    program = compile_program("Conditional", tmp_path, f"-reference:{pair}")
    shutil.copy(program.with_suffix(".runtimeconfig.json"), app.parent)
    crossgen2("--reference", pair, "--out", app, program)
    assert not bodies(startup("dotnet", app), "Conditional.")
    assert re.fullmatch(r"code-rejected: check instruction sets.*\+Aes.* \(DOTNET_EnableAES=0\)",
                        cause_of(startup("dotnet", app, EnableAES="0"), "Conditional."))
    crossgen2("--reference", pair, "--instruction-set", "x86-64-v3,-aes", "--out", app, program)
    assert not bodies(startup("dotnet", app, EnableAES="0"), "Conditional.")
    crossgen2("--reference", pair, "--out", app, program)
    compile_pair("PAIR;WIDER")
    assert re.match("code-rejected: check (layout|offset) of Pair",
                    cause_of(startup("dotnet", app), "Conditional.Reads"))
    crossgen2("--reference", pair, "--out", app, program)
    assert not bodies(startup("dotnet", app), "Conditional.")
    assert re.fullmatch(r"image-refused: Conditional: check instruction sets.*\+Avx2.* failed \(DOTNET_EnableAVX2=0\)",
                        cause_of(startup("dotnet", app, EnableAVX2="0"), "Conditional.Plain"))


@pytest.mark.parametrize("options", [["--max-time", ""], ["--max-time", "1h"], ["--max-methods", "-1"],
                                     ["--save", "-"], ["-o", "/no/such/folder/file"]])
def test_a_wrong_option_is_refused_before_the_program_runs(options):
    assert text("startup", *options, "--", "echo", "ran", status=2) == ""


def test_a_capture_without_times_says_how_to_take_one():
    old = ROOT / "tests/samples/captures/Shelf-1.capture"
    assert "has no times" in run("startup", old, status=2).stderr


def test_a_web_app(tmp_path):
    """As a folder. A composite or a single file takes minutes to compile, so bench/startup.py has those."""
    sdk_folder()
    subprocess.run(["dotnet", "publish", shutil.copytree(PROGRAMS / "notes", tmp_path / "project"), "--runtime",
                    "linux-x64", "--disable-build-servers", "-p:PublishReadyToRun=true", "--output", tmp_path / "app"],
                   check=True, timeout=900)
    causes = Counter(method["cause"] for method in bodies(startup(tmp_path / "app/Notes")))
    listing = tmp_path / "summary.txt"
    other_tool(tmp_path / "app/Notes",
               env=os.environ | {"DOTNET_JitDisasmSummary": "1", "DOTNET_JitStdOutFile": str(listing)})
    # Whether an await has to wait differs from run to run.
    assert causes.total() == pytest.approx(sum("Tier1" not in line for line in listing.open()), rel=0.05)
    assert causes["unknown"] <= 0.01 * causes.total() and causes["not-precompiled"] == causes["image-refused"] == 0
    assert all(causes[each] > 0 for each in ("cross-image-generic", "unseen-generic", "async-variant", "stub"))
