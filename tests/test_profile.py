"""`profile`, against programs whose profiles are known, the runtime's own figures, perf and a reader of pprof."""

import bisect
import collections
import contextlib
import ctypes
import errno
import gzip
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import CORELIB, ROOT, SAMPLES, TOOL, document, other_tool, run, text
from runtimes import compile_program, make_host
from web_app import WebApp

HEAVY, LIGHT, BOTH = (f"Split.Program.{name}(ulong, int)" for name in ("Heavy", "Light", "Both"))
NOBODY = 65534


@pytest.fixture(scope="module")
def programs():
    """In a folder that every user can read."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        for program in ("Split", "Profiled"):
            compile_program(program, Path(name))
        yield Path(name)


def take(capture, *command, status=0, frequency=1999, **settings):
    """What the program printed last."""
    return run("profile", "--save", capture, "-o", os.devnull, "--frequency", frequency, "--", *command, status=status,
               env=os.environ | settings).stdout.splitlines()[-1]


@pytest.fixture(scope="module")
def split(programs):
    assert take(programs / "split.capture", "dotnet", programs / "Split.dll", 3) == "done"
    return programs / "split.capture"


@pytest.fixture
def workload(programs, tmp_path):
    def profile(name, seconds, host="dotnet", **options):
        capture = tmp_path / f"{name}.capture"
        last = take(capture, host, programs / "Profiled.dll", name, seconds, status=7, **options)
        return capture, dict(zip(("used", "gc", "jit"), map(float, last.split())))
    return profile


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def running(programs, **options):
    with started("dotnet", programs / "Split.dll", 60, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def stacks_of(capture):
    lines = text("profile", capture, "--format", "folded").splitlines()
    return [(stack.split(";"), int(count)) for stack, count in (line.rsplit(" ", 1) for line in lines)]


def parts_of(profile):
    return collections.Counter({part["name"]: part["samples"] for part in profile["parts"]})


def assert_split(samples):
    assert samples[HEAVY] + samples[LIGHT] > 0.5 * sum(samples.values())
    assert 100 * samples[HEAVY] / (samples[HEAVY] + samples[LIGHT]) == pytest.approx(75, abs=3)


def test_text_splits_the_time_between_inlinees(split):
    report = text("profile", split)
    own = report.split("by their own time")[1].split("\n\n")[0]
    assert_split({name: float(share) for share, name in re.findall(r"(\S+)% +\S+% +(.*?)(?:  \(inlined\))?\n", own)})
    assert f"{HEAVY}  (inlined)" in own
    assert re.search(r"% +\d+ +FullOpts\n", report)


def test_json_adds_up_and_has_the_lines(split):
    profile = document("profile", split)
    functions = {function["name"]: function for function in profile["functions"]}
    assert_split({name: function["self"] for name, function in functions.items()})
    assert sum(each["self"] for each in profile["functions"]) == profile["samples"] == sum(parts_of(profile).values())
    assert functions[BOTH]["total"] >= functions[HEAVY]["total"] + functions[LIGHT]["total"]
    assert (functions[HEAVY]["inlined"], functions[BOTH]["inlined"]) == (functions[HEAVY]["total"], 0)
    source = (ROOT / "tests/programs/Split.cs").read_text().splitlines()
    hottest = profile["lines"][0]
    assert (hottest["file"], hottest["function"]) == ("Split.cs", HEAVY)
    assert "3 * rounds" in "".join(source[hottest["line"] - 2:hottest["line"]])


def test_folded_stacks_mark_inlinees(split):
    own = collections.Counter()
    for stack, count in stacks_of(split):
        own[stack[-1].removesuffix("_[i]")] += count
        if HEAVY in stack[-1]:
            assert stack[-3:] == ["Split.Program.Main(string[])", BOTH, f"{HEAVY}_[i]"]
    assert_split(own)


def test_another_library_reads_the_pprof(split, tmp_path):
    run("profile", split, "--format", "pprof", "-o", tmp_path / "profile.gz")
    (tmp_path / "profile").write_bytes(gzip.decompress((tmp_path / "profile.gz").read_bytes()))
    for name in ("package.json", "package-lock.json", ".npmrc"):
        shutil.copy(ROOT / name, tmp_path)
    other_tool("npm", "ci", "--prefer-offline", "--silent", cwd=tmp_path)
    read = json.loads(other_tool("node", "--eval", """
        const profile = require("pprof-format").Profile.decode(fs.readFileSync("profile"));
        console.log(JSON.stringify({...profile, strings: profile.stringTable.strings},
                                   (key, value) => typeof value === "bigint" ? Number(value) : value));
    """, cwd=tmp_path))

    strings = read["strings"]
    functions = {each["id"]: (strings[each["name"]], strings[each["filename"]]) for each in read["function"]}
    locations = {each["id"]: [(*functions[line["functionId"]], line["line"]) for line in each["line"]]
                 for each in read["location"]}
    call = (ROOT / "tests/programs/Split.cs").read_text().splitlines().index("        state = Heavy(state, rounds);")
    own = collections.Counter()
    for sample in read["sample"]:
        frames = locations[sample["locationId"][0]]
        own[frames[0][0]] += sample["value"][0]
        assert sample["value"][1] == sample["value"][0] * read["period"]
        assert frames[0][0] != HEAVY or frames[1:] == [(BOTH, "Split.cs", call + 1)]
    assert_split(own)
    assert sum(own.values()) == document("profile", split)["samples"]
    assert [strings[each["unit"]] for each in read["sampleType"]] == ["count", "nanoseconds"]


def test_listing_and_graph_show_shares(split):
    (method,) = document("disasm", split, "Program.Both")["methods"]
    assert sum(line.get("samples", 0) for line in method["instructions"]) == method["samples"]
    shares = re.findall(r"^ *(\S+)%  [0-9a-f]{8} ", text("disasm", split, "Program.Both"), re.M)
    assert sum(map(float, shares)) == pytest.approx(100, abs=1)
    assert "%" not in text("disasm", split, "Program.Both", "--naked")

    (graph,) = document("cfg", split, "Program.Both")["methods"]
    first, second = sorted((block.get("samples", 0) for block in graph["blocks"]), reverse=True)[:2]
    assert_split({HEAVY: first, LIGHT: second})
    assert f"loop  {100 * first / method['samples']:.0f}"[:-1] in text("cfg", split, "Program.Both", "--format", "dot")


def test_diff_ranks_by_time(split, programs, tmp_path):
    take(tmp_path / "short.capture", "dotnet", programs / "Split.dll", 1, frequency=499)
    result = document("diff", tmp_path / "short.capture", split, status=1)
    both = next(each for each in result["changed"] if "Both" in each["name"])
    assert result["metric"] == "time" and both["new_time"] - both["base_time"] == pytest.approx(2000, rel=0.25)
    summary = text("diff", tmp_path / "short.capture", split, status=1)
    assert re.search(r"regressions in time.*\n.*Program.Both", summary)

    plain = SAMPLES / "captures/Shelf-1.capture"
    assert "base_time" not in document("diff", plain, split, "--metric", "all", status=1)["totals"]
    assert "profile --save" in run("diff", plain, split, "--metric", "time", status=2).stderr


def test_prologs_and_frameless_methods_keep_their_callers(workload):
    secret = 0x1d2c3b4a59687766
    capture, _ = workload("calls", 1.5, SECRET=str(secret))
    whole = ["Calls", "Framed", "Frameless", "Leaf"]
    depths = collections.Counter()
    for stack, count in stacks_of(capture):
        names = [name for name in re.findall(r"Profiled.Program.(\w+)\(", ";".join(stack)) if name in whole]
        assert names == whole[:len(names)]
        depths[len(names)] += count
    assert min(depths[depth] for depth in (2, 3, 4)) > 50
    # Frame pointers alone would have failed.
    assert "rbp" not in text("disasm", capture, "Program.Frameless", "--bare")
    (framed,) = document("disasm", capture, "Program.Framed")["methods"]
    assert any("samples" in line for line in framed["instructions"] if line["text"].startswith(("push", "ret")))

    assert struct.pack("<Q", secret) not in capture.read_bytes()
    assert capture.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("name, depth", [("deep", 81), ("deeper", None)])
def test_a_stack_deeper_than_its_copy_is_whole_or_marked(workload, name, depth):
    capture, _ = workload(name, 0.5)
    stacks = [stack for stack, _ in stacks_of(capture) if "Leaf" in stack[-1]]
    assert stacks
    for stack in stacks:
        assert (stack[1] == "[deeper frames]") == (depth is None)
        assert depth is None or stack.count("Profiled.Program.Recurse(int)") == depth
    profile = document("profile", capture)
    assert max(function["total"] for function in profile["functions"]) <= profile["samples"]


@pytest.mark.parametrize("name", ["dynamic", "collectible"])
def test_unloaded_code_is_named_as_it_was(workload, name):
    capture, _ = workload(name, 2, DOTNET_TieredCompilation="0")
    samples = collections.Counter()
    for stack, count in stacks_of(capture):
        caller, callee = re.search(r"Run(Even|Odd)", stack[-2]), re.search(r"(Even|Odd)\d+|short-lived", stack[-1])
        if caller and callee:
            samples[callee[1] and callee[1] == caller[1]] += count
    right, wrong, doubtful = samples[True], samples[False], samples[None]
    assert right > doubtful and right > 500 and wrong <= right / 100
    bodies = document("profile", capture)["bodies"]
    addresses = [body["address"] for body in bodies if re.search(r"(Even|Odd)\d", body["name"])]
    assert len(addresses) > 2
    assert name != "dynamic" or len(set(addresses)) < len(addresses)


@pytest.mark.parametrize("name", ["gc", "jit"])
def test_the_runtimes_share_agrees_with_its_own_clock(workload, name):
    # Its clock is the wall's, so on a busy machine it is only an upper bound.
    start = time.monotonic()
    capture, measured = workload(name, 2, DOTNET_gcConcurrent="0", DOTNET_TieredCompilation="0")
    waited = max(time.monotonic() - start - measured["used"], 0)
    profile = document("profile", capture)
    seconds = parts_of(profile)[name.upper()] / profile["frequency"]
    assert measured[name] > 0.5
    assert max(0.6 * (measured[name] - waited), 0.25) < seconds < 1.2 * measured[name]


def test_precompiled_code_is_saved_as_its_image_has_it(workload, tmp_path):
    host = make_host(tmp_path / "host", 11)
    capture, _ = workload("sort", 1, host=host, DOTNET_TieredCompilation="0")
    image = shutil.move(next(host.parent.rglob(CORELIB)), tmp_path / "image.dll")
    shutil.rmtree(host.parent)
    profile = document("profile", capture)
    assert parts_of(profile)["ReadyToRun"] > 0.3 * profile["samples"]

    def instructions(method):
        return [(line["bytes"], line["target"]) for line in method["instructions"]]

    hottest = next(body["name"] for body in profile["bodies"] if body["tier"] == "ReadyToRun")
    (saved,) = document("disasm", capture, hottest)["methods"]
    assert instructions(saved) in map(instructions, document("disasm", image, hottest)["methods"])
    assert run("disasm", capture).stderr == ""


def test_dotnet_10_is_profiled_and_older_ones_are_refused(programs, tmp_path):
    take(tmp_path / "capture", make_host(tmp_path / "10", 10), programs / "Split.dll", 2)
    assert_split({each["name"]: each["self"] for each in document("profile", tmp_path / "capture")["functions"]})
    refused = run("profile", "--", make_host(tmp_path / "8", 8), programs / "Split.dll", 0.2, status=2)
    assert refused.stdout.endswith("done\n") and ".NET 10" in refused.stderr


def read_jitdump(path):
    """The start, size and name of each body."""
    data, bodies = path.read_bytes(), []
    (at,) = struct.unpack_from("<I", data, 8)
    while at + 56 < len(data):
        kind, size, _, _, _, _, start, length, _ = struct.unpack_from("<IIQIIQQQQ", data, at)
        if kind == 0:
            bodies.append((start, length, data[at + 56:data.find(b"\0", at + 56)].decode()))
        at += size
    return sorted(bodies)


def test_a_web_app_is_named_and_agrees_with_perf(web_dll, tmp_path):
    with WebApp("dotnet", web_dll, DOTNET_PerfMapEnabled=2, DOTNET_PerfMapStubGranularity=2,
                DOTNET_PerfMapJitDumpPath=tmp_path, DOTNET_RichDebugInfo=1) as app:
        app.tell("warm 1000")
        with (started("perf", "record", "-q", "-B", "-N", "-e", "cpu-clock", "-F", 2503, "-o", tmp_path / "perf.data",
                      "-p", app.pid) as perf,
              started(TOOL, "profile", "-p", app.pid, "--frequency", 1999, "--save", tmp_path / "capture") as tool):
            tool.stderr.readline()
            while not (tmp_path / "perf.data").exists():
                time.sleep(0.1)
            app.tell("warm 20000")
            for sampler in (perf, tool):
                sampler.send_signal(signal.SIGINT)
                sampler.communicate(timeout=100)
    profile = document("profile", tmp_path / "capture")
    managed = sum(body["self"] for body in profile["bodies"])
    unnamed = sum(each["self"] for each in profile["functions"]
                  if re.fullmatch(r"\[unknown]|\[short-lived code]|\S*\.dll|.*\?\?\?.*", each["name"]))
    print(managed, "managed samples,", unnamed, "unnamed,", profile["lost"], "lost")
    assert managed > 500 and unnamed <= managed / 1000
    assert any(function["inlined"] and function["self"] for function in profile["functions"])

    dumped = read_jitdump(tmp_path / f"jit-{app.pid}.dump")
    names, theirs = {start: name for start, _, name in dumped}, collections.Counter()
    sampled = other_tool("perf", "script", "-i", tmp_path / "perf.data", "-F", "ip")
    for address in (int(each, 16) for each in sampled.split()):
        start, size, name = dumped[bisect.bisect(dumped, (address + 1,)) - 1]
        theirs[start] += 0 <= address - start < size and "::" in name
    ours = collections.Counter({body["address"]: body["self"] for body in profile["bodies"]})
    for body in (each for each in profile["bodies"] if each["tier"] != "ReadyToRun"):
        # Dynamic methods can have one address in turn.
        members = [re.search(r"::([^(\[]*)", name)[1] for start, _, name in dumped if start == body["address"]]
        assert any(re.findall(r"\w+", member)[-1] in body["name"] for member in members)

    # Two samplers differ by chance, which for counts is about their square root.
    scale = sum(ours.values()) / sum(theirs.values())
    for start, _ in (ours + theirs).most_common(50):
        assert abs(ours[start] - scale * theirs[start]) < 5 * (ours[start] + scale * theirs[start]) ** 0.5, names[start]


@pytest.mark.parametrize("ending", ["Ctrl-C", "exit"])
def test_an_attached_profile_ends_and_reports(programs, ending):
    with running(programs) as program, started(TOOL, "profile", "-p", program.pid) as tool:
        assert "Ctrl-C" in tool.stderr.readline()
        time.sleep(1)
        tool.send_signal(signal.SIGINT) if ending == "Ctrl-C" else program.kill()
        report, messages = tool.communicate(timeout=60)
        assert tool.returncode == 0 and BOTH in report and "DOTNET_RichDebugInfo=1" in messages
        assert ending == "exit" or program.poll() is None


def test_ctrl_c_ends_a_command_and_still_reports(programs):
    with started(TOOL, "profile", "--", "sh", "-c", f"dotnet {programs}/Split.dll 60; true", start_new_session=True,
                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tool:
        assert tool.stdout.readline() == "ready\n"
        time.sleep(1)
        os.killpg(tool.pid, signal.SIGINT)
        assert HEAVY in tool.communicate(timeout=60)[0]


def test_lost_samples_are_counted(programs):
    def used(process):
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9

    with running(programs) as program, started(TOOL, "profile", "-p", program.pid, "--frequency", 4000, "--format",
                                               "json") as tool:
        tool.stderr.readline()
        tool.send_signal(signal.SIGSTOP)
        start = used(program)
        while used(program) < start + 1:
            time.sleep(0.05)
        program.kill()
        tool.send_signal(signal.SIGCONT)
        profile = json.loads(tool.communicate(timeout=60)[0])
    assert profile["lost"] > 0 and profile["samples"] + profile["lost"] == pytest.approx(4000, rel=0.25)


def test_threads_without_end_count_by_name(workload):
    capture, _ = workload("threads", 2, frequency=4999)
    assert sum(count for stack, count in stacks_of(capture) if stack[0] == "short") > 1000


def test_a_user_profiles_their_own_programs_and_no_others(programs):
    if os.geteuid() != 0:
        pytest.skip("only root can become another user, and the other tests already ran without being root")
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("kernel.perf_event_paranoid is not the usual 2")
    tool = shutil.copy(TOOL, programs)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": programs,
            "env": {"PATH": os.environ["PATH"], "HOME": str(programs), "LD_LIBRARY_PATH": ""}}
    report = other_tool(tool, "profile", "--", "dotnet", "Split.dll", 1, **user)
    assert f"{HEAVY}  (inlined)" in report and "without the kernel's" in report
    with running(programs) as program, started(tool, "profile", "-p", program.pid, **user) as refused:
        assert "belongs to user 0" in refused.communicate(timeout=60)[1] and refused.returncode == 2


def forbid_perf_events():
    """As a container's seccomp filter does."""
    load, jump_if_equal, answer, perf_event_open = 0x20, 0x15, 0x06, 298
    rules = [(load, 0, 0, 0), (jump_if_equal, 0, 1, perf_event_open), (answer, 0, 0, 0x50000 | errno.EPERM),
             (answer, 0, 0, 0x7fff0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    set_no_new_privileges, set_seccomp, by_filter = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl
    assert prctl(set_no_new_privileges, 1, 0, 0, 0) == 0
    assert prctl(set_seccomp, by_filter, struct.pack("HP", len(rules), ctypes.addressof(program))) == 0


def test_a_refusal_says_what_to_change_and_runs_nothing():
    refused = run("profile", "--", "echo", "ran", status=2, preexec_fn=forbid_perf_events)
    assert "--cap-add PERFMON" in refused.stderr and refused.stdout == ""


def test_a_thread_is_not_taken_for_its_process(programs):
    with running(programs) as program:
        thread = next(each for each in os.listdir(f"/proc/{program.pid}/task") if each != str(program.pid))
        assert f"its process is {program.pid}" in run("profile", "-p", thread, status=2).stderr


def test_the_committed_profile_opens():
    profile = document("profile", SAMPLES / "captures/Split-1.capture")
    assert_split({function["name"]: function["self"] for function in profile["functions"]})


@pytest.mark.parametrize("arguments, message", [
    ([], "takes one of"),
    (["-p", "1", "--", "true"], "takes one of"),
    (["-p", "0x10"], "whole number"),
    (["-p", "2147483647"], "no process"),
    (["--frequency", "0", "--", "true"], "whole number"),
    (["--frequency", "2000000000", "--", "true"], "perf_event_max_sample_rate"),
    (["--", "true"], "not a .NET program"),
    (["--save", "/no/such/folder/a", "--", "echo", "ran"], "/no/such/folder"),
    ([SAMPLES / "captures/Shelf-1.capture"], "has no samples"),
    ([SAMPLES / "linux-x64/Demo.dll"], "is no capture"),
    ([SAMPLES / "captures/Shelf-1.capture", "--duration", "1"], "put -- before it"),
])
def test_mistakes_are_explained(arguments, message):
    refused = run("profile", *arguments, status=2)
    assert message in refused.stderr and refused.stdout == ""


def test_damage_to_the_samples_never_crashes(split, tmp_path):
    whole, chance = split.read_bytes(), random.Random(1)
    statuses = set()
    for attempt in range(40):
        damaged = bytearray(whole)
        # The profile's record is the last.
        damaged[-chance.randrange(3, 6000)] = chance.randrange(256)
        (tmp_path / "capture").write_bytes(damaged)
        form = ("text", "json", "folded", "pprof")[attempt % 4]
        statuses.add(run("profile", tmp_path / "capture", "--format", form, "-o", os.devnull, status=None).returncode)
    assert statuses == {0, 2}
