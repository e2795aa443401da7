"""JIT code in gdb, against the runtime's perf map and dotnet-dump's stacks."""

import json
import re
import signal

import pytest

from harness import ROOT, cached, other_tool
from native_tools import line_of, running
from runtimes import compile_program, installed_host, make_host
from test_debuggers import NO_DEBUG_FILES, gdb
from web_app import WebApp

TIERS = ROOT / "tests/programs/Tiers.cs"
COUNT_HOT = """
class Counter(gdb.Breakpoint):
    def stop(self):
        frame = gdb.newest_frame()
        calls.append(int(frame.read_var("round")))
        places.add(frame.pc())
        if len(places) == 3:
            open({end!r}, "w").close()
        return False
calls, places = [], set()
Counter("Tiers.Hot")
"""
PRINT_STACKS = """
import json
def frames(frame):
    is_calling_native = False
    while frame is not None:
        if frame.type() != gdb.INLINE_FRAME:
            is_managed = frame.function() and not gdb.solib_name(frame.pc())
            if is_managed:
                yield frame.pc(), frame.name(), is_calling_native
            is_calling_native = not is_managed
        frame = frame.older()
stacks = {}
for thread in [gdb.selected_thread(), *gdb.selected_inferior().threads()]:
    thread.switch()
    stacks[thread.ptid[1]] = list(frames(gdb.newest_frame()))
print("stacks:", json.dumps(stacks))
"""


def tiered(environment):
    return {name: value for name, value in environment.items() if name != "DOTNET_TieredCompilation"}


@pytest.fixture(scope="module")
def tiers(tmp_path_factory):
    return compile_program("Tiers", tmp_path_factory.mktemp("tiers"))


@pytest.mark.parametrize("release", [10, 11])
def test_breakpoints_stop_in_every_tier(tiers, tool_environment, tmp_path, release):
    (tmp_path / "count.py").write_text(COUNT_HOT.format(end=str(tmp_path / "end")))
    env = {**tiered(tool_environment), "DOTNET_PerfMapEnabled": "3", "DOTNET_PerfMapJitDumpPath": str(tmp_path)}
    output = gdb(env, [*NO_DEBUG_FILES, "set libthread-db-search-path /nowhere", f"source {tmp_path}/count.py",
                       "break Tiers.Deepest", f"break Tiers.cs:{line_of('looped', TIERS)}", "run", "bt 4",
                       "continue", "bt 2", "print sum", "print/x $pc", "continue",
                       "python print('hits:', calls == list(range(len(calls))), len(calls), *map(hex, places))"],
                 "--args", make_host(tmp_path / "host", 10) if release == 10 else "dotnet", tiers, tmp_path / "end")

    frames = re.findall(r"^#\d +(?:0x\w+ in )?(.*?) \(.*\) at \S*Tiers\.cs:(\d+)", output, re.M)
    assert frames[:3] == [("Tiers.Deepest(long)", str(line_of("deepest", TIERS))),
                          ("Tiers.Middle(long)", str(line_of("middle", TIERS))),
                          ("Tiers.Outer(long)", str(line_of("outer", TIERS)))], output
    assert [name for name, _ in frames[-2:]] == ["Tiers.Looping(int)", "Tiers.Main(string[])"], output
    total, looped = re.findall(r"^\$\d = (.*)", output, re.M)
    assert "(seed=21)" in output and total == str(sum(range(1_000_000))), output

    (perf_map,) = tmp_path.glob("perf-*.map")
    bodies = re.findall(r"^(\w+) (\w+) .*Tiers::.*\[(\w+)\]$", perf_map.read_text(), re.M)

    def tier_at(address):
        return next(tier for start, size, tier in bodies if 0 <= int(address, 16) - int(start, 16) < int(size, 16))

    is_each_call, hits, *places = re.search(r"hits: (.*)", output)[1].split()
    assert tier_at(looped) == "OptimizedTier1OSR"
    assert sorted(map(tier_at, places)) == ["InstrumentedTier", "OptimizedTier1", "QuickJitted"]
    own_settings = " ".join(sorted(name for name in env if name.startswith("DOTNET_")))
    assert is_each_call == "True" and f"calls: {hits}; settings: {own_settings}\n" in output, output


def test_breakpoints_in_a_process_that_gdb_attached_to(tiers, tool_environment, tmp_path):
    """Its code cannot be written to, and the method is compiled later."""
    (tmp_path / "count.py").write_text(COUNT_HOT.format(end=str(tmp_path / "end")))
    with running(tiers, tmp_path / "end", tmp_path / "start", env=tiered(tool_environment)) as process:
        output = gdb(tool_environment, [*NO_DEBUG_FILES, f"source {tmp_path}/count.py", f"shell touch {tmp_path}/start",
                                        "continue", "python print('hits:', len(calls), len(places))"],
                     "-p", process.pid)
        calls = re.search(r"calls: (\d+)", process.stdout.read().decode())[1]
    assert f"hits: {calls} 3\n" in output, output


def clrstack(core):
    """The address and method of each managed frame, by thread; and the threads that were running managed code."""
    output = other_tool(cached("tools/dotnet-dump"), "analyze", core, "-c", "clrthreads", "-c", "clrstack -all", "-c",
                        "exit")
    output = re.sub(r"SOS Warning: .*\n", "", output)
    # SOS also lists the runtime's own records, in brackets.
    stacks = {int(thread, 16): [(int(address, 16), method) for address, method in
                                re.findall(r"^\w{16} (\w{16}) ([^[].*)", frames, re.M)]
              for thread, frames in re.findall(r"OS Thread Id: (\w+)(.*?)(?=OS Thread Id|\Z)", output, re.S)}
    return stacks, {int(thread, 16) for thread in re.findall(r"(\w+) \w{16} +\w+ Cooperative", output)}


def plain_method(name):
    """Its last word before the parameters, since the two spell types differently."""
    name = re.sub(r"^\[\w+\] |\[\[.*?\]\]+|`\d+", "", name)
    while (shorter := re.sub(r"(?<=\w)<[^<>]*>", "", name)) != name:
        name = shorter
    return name.split("(")[0].split(".")[-1]


def assert_same_stacks(core, env, *target):
    """Returns each thread's methods, with those of the thread that gdb opened on first."""
    expected, running = clrstack(core)
    core.with_name("stacks.py").write_text(PRINT_STACKS)
    output = gdb(env, [f"source {core.with_name('stacks.py')}"], "-iex", *NO_DEBUG_FILES, *target)
    core.unlink()
    printed = json.loads(re.search(r"^stacks: (.*)", output, re.M)[1])
    stacks = {int(thread): frames for thread, frames in printed.items()}
    assert {thread for thread, frames in expected.items() if frames} <= set(stacks)
    for thread, ours in stacks.items():
        theirs = expected.get(thread, [])
        # From a native helper or a stub that managed code called directly, SOS cannot get back to that code.
        if thread in running and ours and ours[0][2]:
            ours = ours[len(ours) - len(theirs):]
        assert [plain_method(name) for _, name, _ in ours] == [plain_method(name) for _, name in theirs]
        for (address, name, is_calling_native), (recorded, _) in zip(ours, theirs):
            # For a call of native code, SOS has the address that the method noted a few instructions before it.
            assert 0 <= address - recorded <= (64 if is_calling_native else 0), name
    print(sum(map(len, expected.values())), "frames of SOS, and", sum(map(len, stacks.values())), "of gdb, in",
          sum(map(bool, stacks.values())), "threads")
    return [[plain_method(name) for _, name, _ in frames] for frames in stacks.values()]


def start_loaded(web_dll, **settings):
    app = WebApp("dotnet", web_dll, **settings)
    app.tell("warm 3000")
    app.tell("load")
    return app


def test_frames_of_a_hang_are_those_of_clrstack(web_dll, tool_environment, tmp_path):
    createdump = next(installed_host().parent.glob("shared/Microsoft.NETCore.App/11.*/createdump"))
    with start_loaded(web_dll, DOTNET_RichDebugInfo=1) as app:
        try:
            app.tell("hang")
            # So that gdb, which attaches, sees what the dump has.
            app.process.send_signal(signal.SIGSTOP)
            other_tool(createdump, "--withheap", "--name", tmp_path / "core", app.pid)
            stacks = assert_same_stacks(tmp_path / "core", tool_environment, "-p", app.pid)
        finally:
            app.process.kill()
    assert sum("Deadlock" in methods for methods in stacks) == 2


def test_frames_of_a_crash_are_those_of_clrstack(web_dll, tool_environment, tmp_path):
    with start_loaded(web_dll, DOTNET_DbgEnableMiniDump=1, DOTNET_DbgMiniDumpName=tmp_path / "core") as app:
        print("crash", file=app.process.stdin, flush=True)
    stacks = assert_same_stacks(tmp_path / "core", tool_environment, installed_host(), tmp_path / "core")
    assert "Crash" in stacks[0]
