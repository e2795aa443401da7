"""Records real processes with perf, converts the recordings, and asks perf what it sees."""

import os
import random
import re
import shlex
import shutil
import struct
import subprocess
from bisect import bisect_right
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, TOOL, crossgen2, other_tool, run, unavailable
from native_tools import SOURCE, require, running
from runtimes import compile_program, make_host
from test_containers import make_bundle  # noqa: F401

# Each method's caller. Bridge is made by the JIT.
CALLERS = {"Root": "Main", "Left": "Root", "LeftLeaf": "Left", "Right": "Root", "Middle": "Right",
           "RightLeaf": "Middle", "FarLeaf": "Bridge"}
ROUNDS = 2_000_000


class Perf:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env

    def __call__(self, *arguments):
        return other_tool("perf", *arguments, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL)

    def record(self, *command, options=(), **settings):
        other_tool("perf", "record", "-o", "perf.data", "-e", "cpu-clock:u", *options, "--", *command, cwd=self.folder,
                   env={**self.env, **settings})

    def convert(self, *arguments, **options):
        return run("perf", "-o", "named.data", *arguments, cwd=self.folder, env=self.env, **options).stderr

    def samples(self, recording="named.data"):
        """The address, symbol and file of each."""
        script = self("script", "-i", recording, "-G", "-F", "ip,sym,dso")
        return [(int(address, 16), symbol, file)
                for address, symbol, file in re.findall(r"^ *(\w+) (.*) \((/.*|\[.*\])\)$", script, re.M)]

    def methods(self):
        return {method_of(symbol) for _, symbol, _ in self.samples()}

    def chains(self):
        script = self("script", "-i", "named.data", "--no-inline", "-F", "ip,sym")
        return [[method_of(line.split(None, 1)[1]) for line in sample.strip().splitlines()]
                for sample in script.split("\n\n") if sample.strip()]


def method_of(symbol):
    found = re.match(r"(?:\w+ \[App\] CallTree::|CallTree\.)(\w+)\(", symbol)
    return found[1] if found else symbol


@pytest.fixture(scope="module")
def can_record(tmp_path_factory, tool_environment):
    require("perf")
    try:
        Perf(tmp_path_factory.mktemp("probe"), tool_environment).record("true")
    except subprocess.CalledProcessError as refusal:
        unavailable(f"perf cannot record here: {refusal.stderr}")


@pytest.fixture
def perf(can_record, tmp_path, tool_environment):
    return Perf(tmp_path, tool_environment)


@pytest.fixture
def app(call_tree, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(call_tree.parent, tmp_path / "app") / "App.dll"


@pytest.fixture
def runtime_logs(perf):
    """Gives the perf map and the jitdump of the recorded process, and removes them afterwards."""
    def paths():
        (pid,) = set(perf("script", "-G", "-F", "pid").split())
        return Path(f"/tmp/perf-{pid}.map"), Path(f"/tmp/jit-{pid}.dump")
    yield paths
    for path in paths():
        path.unlink(missing_ok=True)


def precompiled_in_jitdump(path):
    data, methods = path.read_bytes(), []
    at = struct.unpack_from("<I", data, 8)[0]
    while at + 56 < len(data):
        size, address, length = struct.unpack_from("<4xI24xQQ", data, at)
        name = data[at + 56:data.index(0, at + 56)].decode()
        methods += [(address, address + length, name)] * name.endswith("[PreJIT]")
        at += size
    return sorted(methods)


def without_nested(brackets, name):
    while (shorter := re.sub(brackets, "", name)) != name:
        name = shorter
    return name


def is_same_method(runtime_name, ours):
    """Compares the type, the method and the number of parameters, since the two spell types differently."""
    runtime_name = without_nested(r"\[[^][]*\]", runtime_name)
    owner, method, parameters = re.search(r"(\S+)::([^(]+)\((.*)\)", runtime_name).groups()

    def plain(name):
        return without_nested(r"<[^<>]*>|`\d+", name).replace("+", ".").replace("System.", "")

    our_name, our_parameters = re.match(r"(.*?)\((.*)\)", plain(ours)).groups()
    keywords = {"Int32": "int", "UInt32": "uint", "Int64": "long", "UInt64": "ulong", "String": "string",
                "Object": "object", "Double": "double", "Char": "char", "Byte": "byte", "Boolean": "bool"}
    owner = plain(owner)
    return (our_name in (f"{owner}.{plain(method)}", f"{keywords.get(owner)}.{plain(method)}") and
            without_nested(r"\([^()]*\)|\[[^][]*\]", our_parameters).count(",") ==
            without_nested(r"\([^()]*\)", plain(parameters)).count(","))


def test_names_are_those_of_the_runtimes_jitdump(perf, call_tree, runtime_logs):
    # With the default granularity, the runtime stops writing its jitdump at the first block of stubs.
    perf.record("dotnet", call_tree, "mixed", 400_000, options=["-F", 10000], DOTNET_PerfMapEnabled="1",
                DOTNET_PerfMapStubGranularity="2")
    recorded, beside = (perf.folder / "perf.data").read_bytes(), sorted(call_tree.parent.iterdir())
    summary = perf.convert()
    assert (perf.folder / "perf.data").read_bytes() == recorded and sorted(call_tree.parent.iterdir()) == beside
    assert (perf.folder / "named.data").stat().st_mode & 0o77 == 0

    before, after = perf.samples("perf.data"), perf.samples()
    assert [sample[0] for sample in before] == [sample[0] for sample in after]
    assert all(old == new for old, new in zip(before, after) if ".so" in old[2])
    assert any(symbol != "[unknown]" for _, symbol, file in after if ".so" in file)
    precompiled = [new for old, new in zip(before, after) if old[2].endswith(".dll")]
    named = [(address, symbol) for address, symbol, _ in precompiled if symbol != "[unknown]"]
    assert len(named) >= 0.999 * len(precompiled) > 200
    assert f"named {len(named)} of the {len(precompiled)} samples in ReadyToRun code, of {len(after)} in all" in summary

    methods, agreed, unlisted = precompiled_in_jitdump(runtime_logs()[1]), Counter(), Counter()
    for address, symbol in named:
        start, end, runtime_name = methods[bisect_right(methods, (address + 1,)) - 1]
        if start <= address < end:
            assert is_same_method(runtime_name, symbol), (runtime_name, symbol)
            agreed[runtime_name] += 1
        elif not symbol.startswith("thunk"):
            unlisted[symbol] += 1
    print(f"{len(named)} of {len(precompiled)} named; {agreed.total()} in {len(agreed)} methods agree; {unlisted}")
    assert len(agreed) > 30 and unlisted.total() <= 0.001 * len(named)


def assert_true_chains(chains):
    ours = [chain for chain in chains if chain[0] in CALLERS]
    assert {chain[0] for chain in ours} == set(CALLERS)
    for chain in ours:
        expected = chain[:1]
        while expected[-1] in CALLERS:
            expected.append(CALLERS[expected[-1]])
        assert chain[:len(expected)] == expected
        # JIT code has no unwind tables for perf, and whatever followed it would be a guess.
        assert expected[-1] != "Bridge" or chain == expected


def test_dwarf_chains_are_the_call_tree(perf, call_tree, runtime_logs):
    perf.record("dotnet", call_tree, "spin", 3 * ROUNDS, options=["--call-graph", "dwarf,1024"],
                DOTNET_PerfMapEnabled="3")
    assert "perf map or jitdump names" in perf.convert()
    assert_true_chains(perf.chains())
    assert "Bridge" in perf.methods()


@pytest.mark.parametrize("form", ["composite", "single file"])
def test_composites_and_single_files(perf, app, runtime_logs, request, form):
    command = ["dotnet", app]
    if form == "composite":
        crossgen2(app.parent / "il/App.dll", "--composite", "--out", app.with_suffix(".r2r.dll"))
    else:
        files = [ROOT / "tests/samples/linux-x64/Demo.dll", app, app.with_suffix(".runtimeconfig.json")]
        bundle = Path(request.getfixturevalue("make_bundle")(files, packing="in-place"))
        # A host has this in place of its app's name: the SHA-256 of "foobar".
        placeholder = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
        bundle.write_bytes(bundle.read_bytes().replace(placeholder, b"App.dll".ljust(len(placeholder), b"\0")))
        bundle.chmod(0o700)
        command = [bundle]
    perf.record(*command, "spin", 3 * ROUNDS, options=["--call-graph", "dwarf,1024"], DOTNET_PerfMapEnabled="3",
                DOTNET_ROOT=str(Path(shutil.which("dotnet")).resolve().parent))
    perf.convert()
    assert_true_chains(perf.chains())
    (file,) = {file for _, symbol, file in perf.samples() if symbol.startswith("CallTree.")}
    assert file == (str(app.with_suffix(".r2r.dll")) if form == "composite" else f"{command[0]}/App.dll")


def test_report_and_annotate_show_source_and_the_store_follows_the_pdb(perf, app):
    perf.record("dotnet", app, "spin", ROUNDS)
    assert "that nothing names" in perf.convert()
    assert " 0 exported" in perf.convert()
    (line,) = [number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if "* 33" in text]
    report = perf("report", "-i", "named.data", "--stdio", "--dsos", "App.dll", "--sort", "sym,srcline")
    assert re.search(rf"CallTree\.LeftLeaf\(int\) +CallTree\.cs:{line}\b", report)
    listing = perf("annotate", "-i", "named.data", "--stdio", "CallTree.LeftLeaf(int)")
    assert "total * 33 + step" in listing and re.search(r"[1-9]\d*\.\d+ +: +\w+: +\w+", listing)
    assert re.search(r"^\w{40} .*App\.dll$", perf("buildid-list", "-i", "named.data"), re.M)

    app.with_suffix(".pdb").unlink()
    assert " 1 exported" in perf.convert()
    assert "App.dll.il:" in perf("report", "-i", "named.data", "--stdio", "--dsos", "App.dll", "--sort", "srcline")


def test_a_running_process_with_several_events(perf, call_tree):
    with running(call_tree, "mixed", 2**31 - 1, env=perf.env) as process:
        perf.record("sleep", 1, options=["-p", process.pid, "-e", "task-clock/call-graph=fp/u", "--buildid-mmap"])
    named = int(re.search(r"named (\d+)", perf.convert())[1])
    assert 0 < named == sum(file.endswith(".dll") and symbol != "[unknown]" for _, symbol, file in perf.samples())


def test_changed_and_moved_images(perf, app, tmp_path):
    perf.record("dotnet", app, "spin", ROUNDS)
    original, times = app.read_bytes(), app.stat()

    def assert_refused(reason, *arguments):
        summary = perf.convert(*arguments, status=2)
        assert f"{app}: {reason}" in summary and re.search(r" \d+ in images that", summary)
        assert "LeftLeaf" not in perf.methods()

    app.write_bytes(original)
    assert_refused("has changed since the recording: it is newer")
    replacement = app.with_name("new")
    replacement.write_bytes(original)
    os.utime(replacement, ns=(times.st_atime_ns, times.st_mtime_ns))
    replacement.replace(app)
    mapped = re.search(r" (\w+):(\w+) \d+ \d+\]: r-xp .*/App\.dll", perf("script", "--show-mmap-events"))
    if os.makedev(int(mapped[1], 16), int(mapped[2], 16)) == times.st_dev:  # Not so on a layered file system.
        assert_refused("has changed since the recording: another file")
    shutil.copy(ROOT / "tests/samples/linux-x64/Demo.dll", app)
    assert_refused("has changed since the recording: its code is not where", "--root", "/")

    app.write_bytes(original)
    root = tmp_path / "root"
    (root / app.parent.relative_to("/")).parent.mkdir(parents=True)
    app.parent.rename(root / app.parent.relative_to("/"))
    assert_refused("is not there")
    (root / "usr").symlink_to("/usr")
    runtime = Path(shutil.which("dotnet")).resolve()
    if runtime.parts[1] != "usr":
        (root / runtime.parent.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        (root / runtime.parent.relative_to("/")).symlink_to(runtime.parent)
    perf.convert("--root", root)
    assert "LeftLeaf" in perf.methods()
    assert any(symbol != "[unknown]" and file.startswith(f"{root}/usr/") for _, symbol, file in perf.samples())


def test_a_pipe_passes_through(perf, call_tree):
    pipeline = (f"perf record -q -e cpu-clock:u -o - -- dotnet {shlex.quote(str(call_tree))} spin {ROUNDS} | "
                f"{shlex.quote(str(TOOL))} perf -i - -o - | perf script -i - -F ip,sym")
    assert "CallTree.LeftLeaf(int)" in other_tool("bash", "-o", "pipefail", "-c", pipeline, env=perf.env)


def test_a_compressed_recording_is_unpacked(perf, call_tree):
    perf.record("dotnet", call_tree, "spin", ROUNDS, options=["--compression-level", "--call-graph", "dwarf"])
    perf.convert()
    assert [sample[0] for sample in perf.samples()] == [sample[0] for sample in perf.samples("perf.data")]
    assert ["LeftLeaf", "Left", "Root", "Main"] in [chain[:4] for chain in perf.chains()]


def test_a_recording_in_several_files_gets_the_command_that_joins_them(perf, call_tree):
    perf.record("dotnet", call_tree, "spin", ROUNDS, options=["--threads"])
    advice = re.search(r"with: (perf inject .*)", perf.convert(status=2))[1]
    assert not (perf.folder / "named.data").exists()
    other_tool("sh", "-c", advice, cwd=perf.folder, env=perf.env)
    perf.convert("-i", "plain.data")
    assert "LeftLeaf" in perf.methods()


def test_the_cache_is_where_perf_is_configured_to_look(perf, tmp_path):
    (tmp_path / "config").write_text(f"[buildid]\ndir = {tmp_path}/cache\n")
    perf.env = {**perf.env, "PERF_CONFIG": str(tmp_path / "config")}
    perf.record("true")
    synthesize(tmp_path / "perf.data", ROOT / "tests/samples/linux-x64/Demo.dll")
    perf.convert("--root", "/")
    assert len(list(tmp_path.glob("cache/r2rscope/Demo.dll/*/elf"))) == 1


def synthesize(recording, image, samples=1):
    """Appends to a recording's records, and drops its features. Only `image`'s code is mapped."""
    data, code = bytearray(recording.read_bytes()), image.read_bytes()
    size, offset = struct.unpack_from("<II", code, code.index(b".text\0") + 16)
    name = bytes(image) + bytes(8 - len(bytes(image)) % 8)
    start, length = struct.unpack_from("<QQ", data, 40)
    added = struct.pack("<IHHIIQQQ24xII", 10, 2, 72 + len(name) + 16, 1, 1, 1 << 30, (offset + size + 4095) & -4096, 0,
                        5, 2) + name + bytes(16) + struct.pack("<IHHQIIQQ", 9, 2, 40, 1 << 30, 1, 1, 0, 1) * samples
    struct.pack_into("<Q48x", data, 48, length + len(added))
    recording.write_bytes(data[:start + length] + added)


def test_memory_does_not_grow_with_the_recording(perf):
    require("time")
    peaks = []
    for samples in (1, 1_000_000):
        perf.record("true")
        synthesize(perf.folder / "perf.data", ROOT / "tests/samples/linux-x64/Demo.dll", samples)
        timed = subprocess.run(["time", "--format=%M", TOOL, "perf", "-o", "named.data"], cwd=perf.folder, env=perf.env,
                               capture_output=True, text=True, check=True)
        assert f"  {samples} in an image, but in no method" in timed.stderr
        peaks.append(int(timed.stderr.split()[-1]))
    assert peaks[1] < peaks[0] + 16 * 1024


def test_bad_input_is_refused_or_read_up_to_the_damage(perf, call_tree):
    perf.record("dotnet", call_tree, "spin", ROUNDS)
    recording = perf.folder / "perf.data"
    whole = recording.read_bytes()
    assert "will not be overwritten" in run("perf", "-o", "./perf.data", cwd=perf.folder, env=perf.env, status=2).stderr
    assert "is not a recording" in perf.convert("-i", call_tree, status=2)
    assert "cannot open" in perf.convert("-i", "absent", status=2)

    start, size = struct.unpack_from("<QQ", whole, 40)
    recording.write_bytes(whole[:start + size - 99])
    assert "cut short" in perf.convert(status=2)
    assert "LeftLeaf" in perf.methods()

    generator = random.Random(5)
    for _ in range(40):
        damaged = bytearray(whole)
        low, high = generator.choice([(8, start), (start, start + 4000), (start + size, start + size + 1500)])
        for _ in range(4):
            damaged[generator.randrange(low, high)] = generator.choice([0, 1, 0x7f, 0xff])
        recording.write_bytes(damaged)
        process = run("perf", "-o", "named.data", "--buildid-dir", f"{perf.env['HOME']}/.debug", cwd=perf.folder,
                      status=None)
        assert process.returncode in (0, 2) and "out of memory" not in process.stderr


def test_debuginfod_serves_the_store(perf, call_tree, tmp_path):
    require("debuginfod", "debuginfod-find", "unshare", "ip")
    perf.record("dotnet", call_tree, "spin", 1)
    perf.convert()
    build_id = re.search(r"^(\w+) .*App\.dll$", perf("buildid-list", "-i", "named.data"), re.M)[1]
    folder = Path(perf.env["HOME"], ".debug/r2rscope/App.dll", build_id)
    # debuginfod listens on every interface, so it gets a network that has only loopback.
    isolated = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"]).returncode != 0:
        unavailable("this system does not allow a private network")
    script = """
        ip link set lo up
        debuginfod --port 8002 --database :memory: --concurrency 1 --scan-file-dir "$1" >server.log 2>&1 &
        trap "kill $!" EXIT
        export DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1
        for attempt in $(seq 300); do
          export DEBUGINFOD_CACHE_PATH=$PWD/client$attempt
          debuginfod-find source "$2" "$3" 2>/dev/null && break
          sleep 0.2
        done
        debuginfod-find debuginfo "$2" && debuginfod-find executable "$2"
    """
    fetched = other_tool(*isolated, "sh", "-c", script, "sh", folder.parent, build_id, SOURCE, cwd=tmp_path,
                         env=perf.env)
    assert [Path(path).read_bytes() for path in fetched.splitlines()] == [
        file.read_bytes() for file in (SOURCE, folder / "elf", folder / "elf")]


@pytest.mark.parametrize("form", ["file", "copy", "pipe"])
def test_an_image_rewritten_in_place_with_its_old_time(perf, app, form):
    perf.record("dotnet", app, "spin", ROUNDS)
    recording = perf.folder / "perf.data"

    def convert(status):
        if form == "copy":
            recording.write_bytes(recording.read_bytes())
        return perf.convert(*["-i", "-"] * (form == "pipe"), input=recording.read_bytes(), status=status)

    convert(0)
    times = app.stat()
    app.write_bytes(app.read_bytes().replace(b"LeftLeaf", b"Innocent"))
    os.utime(app, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert f"{app}: has changed since the recording" in convert(2)
    assert "Innocent" not in perf.methods()


@pytest.mark.parametrize("logs, named", [("1", True), ("3", False)])
def test_jit_code_of_an_old_runtime_that_still_runs(perf, logs, named, tmp_path):
    program = compile_program("Observed", tmp_path)
    host = make_host(tmp_path / "host", 9)
    with running(program, "churn", env={**perf.env, "DOTNET_PerfMapEnabled": logs}, host=host) as process:
        try:
            perf.record("sleep", 0.5, options=["-p", process.pid])
            is_mapped = "Churn" in Path(f"/tmp/perf-{process.pid}.map").read_text()
            summary = perf.convert()
            symbols = [symbol for _, symbol, file in perf.samples() if file.startswith("/tmp/")]
        finally:
            for log in Path("/tmp").glob(f"*-{process.pid}.*"):
                log.unlink()
    counted = re.search(r"(\d+) in JIT code and stubs, which", summary)
    assert int(counted[1] if counted else 0) == len(symbols) - symbols.count("[unknown]")
    assert ("Observed::Churn" in Counter(symbols).most_common(1)[0][0]) == (named or is_mapped)
