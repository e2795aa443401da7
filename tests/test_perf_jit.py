"""What perf sees of JIT code, once a capture or the running process has named it."""

import re
from collections import Counter

import pytest

from harness import SAMPLES, TOOL, text
from native_tools import running
from runtimes import compile_program
from test_perf import CALLERS, ROUNDS, can_record, perf  # noqa: F401


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return compile_program("Split", tmp_path_factory.mktemp("split"))


def record_captured(perf, *command, **options):  # noqa: F811
    perf.record(TOOL, "jit", "-o", "app.capture", "--", "dotnet", *command, **options)
    return perf.convert("--capture", "app.capture")


def assert_three_to_one(perf):  # noqa: F811
    report = perf("report", "-i", "named.data", "--stdio", "--inline", "--children", "--call-graph", "none",
                  "--max-stack", 2, "--sort", "sym")
    shares = {name: float(share) for share, name in
              re.findall(r"^ *([\d.]+)% .* Split\.Program\.(\w+)\(ulong, int\) \(inlined\)", report, re.M)}
    print(shares)
    assert abs(100 * shares["Heavy"] / (shares["Heavy"] + shares["Light"]) - 75) <= 3, report


def test_a_capture_gives_inline_frames_and_source(perf, split):  # noqa: F811
    summary = record_captured(perf, split, 1.5, options=["--call-graph", "dwarf,512", "-F", 1999])
    assert_three_to_one(perf)
    named = [symbol for _, symbol, file in perf.samples() if file.endswith("(code)") and symbol != "[unknown]"]
    assert f"  {len(named)} in JIT code, named from a capture" in summary
    assert Counter(named).most_common(1)[0][0] == "Split.Program.Both(ulong, int)"
    listing = perf("annotate", "-i", "named.data", "--stdio", "Split.Program.Both(ulong, int)")
    assert "Split.Program.Heavy" in listing and re.search(r"[1-9]\d*\.\d+ +: +\w+: +\w+", listing)
    assert "0x2545f491" in listing

    other = SAMPLES / "captures/Shelf-1.capture"
    assert f"{other}: is not of a process in this recording" in perf.convert("--capture", other, status=2)
    assert "is not a capture" in perf.convert("--capture", split, status=2)


def test_a_process_that_still_runs_needs_no_capture(perf, split):  # noqa: F811
    with running(split, 1000, env={**perf.env, "DOTNET_RichDebugInfo": "1"}) as process:
        perf.record("sleep", 1, options=["-p", process.pid, "--call-graph", "dwarf,512"])
        assert "named from a capture or the running process" in perf.convert()
    assert Counter(symbol for _, symbol, _ in perf.samples()).most_common(1)[0][0] == "Split.Program.Both(ulong, int)"
    assert any(chain[:2] == ["Split.Program.Both(ulong, int)", "Split.Program.Main(string[])"]
               for chain in perf.chains())
    assert "Split.Program.Heavy" in perf("annotate", "-i", "named.data", "--stdio", "Split.Program.Both(ulong, int)")
    assert "running process" not in perf.convert()


@pytest.mark.parametrize("settings", [{}, {"DOTNET_EnableWriteXorExecute": "0"}])
def test_dwarf_chains_pass_through_jit_code(perf, call_tree, settings):  # noqa: F811
    """Nothing of this app is precompiled, and its leaves have no frame pointers."""
    app = call_tree.with_name("il") / "App.dll"
    record_captured(perf, "exec", "--runtimeconfig", call_tree.with_suffix(".runtimeconfig.json"), app, "spin",
                    2 * ROUNDS, options=["--call-graph", "dwarf,4096", "-F", 999], **settings)
    callers = {**CALLERS, "Bridge": "Root"}
    ours = [chain for chain in perf.chains() if chain[0] in callers]
    assert {chain[0] for chain in ours} >= {"LeftLeaf", "RightLeaf", "FarLeaf", "Bridge"}
    for chain in ours:
        expected = chain[:1]
        while expected[-1] in callers:
            expected.append(callers[expected[-1]])
        assert chain[:len(expected)] == expected
        assert "coreclr_execute_assembly" in chain


def test_annotate_names_import_cells_as_disasm_does(perf, call_tree):  # noqa: F811
    perf.record("dotnet", call_tree, "spin", ROUNDS)
    perf.convert()
    callees = re.findall(r"call +\[(.*)\]", text("disasm", call_tree, "CallTree.Root"))
    listing = perf("annotate", "-i", "named.data", "--stdio", "CallTree.Root(int)")
    assert re.findall(r"call.*# \w+ <(.*)>", listing) == callees
    assert "CallTree.Left(int)" in callees
