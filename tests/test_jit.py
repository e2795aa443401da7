"""`jit` on real runtimes, against the JIT's own listing and the offsets that .NET 9 reports."""

import ctypes
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from collections import Counter
from functools import cache
from types import SimpleNamespace

import pytest

from harness import CORELIB, TOOL, document, only_method, run, text
from pe import Pe
from runtimes import RELEASES, compile_program, make_host

# The offsets are those of Shelf's IL: ToArray's second statement is at 0x00C, and CopyTo's at 0x00E.
CHAINS = [
    "INL02 @ 0x000[E-] <- INLRT @ 0x00C[E-]  Shelf.cs:28",
    "INL04 @ 0x000[E-] <- INL02 @ 0x00E[E-] <- INLRT @ 0x00C[E-]  Shelf.cs:35",
    "INL05 @ 0x000[E-] <- INL04 @ 0x000[E-] <- INL02 @ 0x00E[E-] <- INLRT @ 0x00C[E-]  Shelf.cs:42",
    "INL04 @ 0x00C[E-] <- INL02 @ 0x00E[E-] <- INLRT @ 0x00C[E-]  Shelf.cs:36",
    "INLRT @ 0x013[E-]  Shelf.cs:22",
]
TREE = [
    "INL01 Store.Shelf.get_Count() <- INLRT @ 0x000[E-]  Shelf.cs:20",
    "INL02 Store.Shelf.CopyTo(int[]) <- INLRT @ 0x00C[E-]  Shelf.cs:21",
    "  INL03 Store.Shelf.get_Count() <- INL02 @ 0x000[E-]  Shelf.cs:28",
    "  INL04 Store.Shelf.Sign(int[]) <- INL02 @ 0x00E[E-]  Shelf.cs:29",
    "    INL05 Store.Shelf.Scramble(int) <- INL04 @ 0x000[E-]  Shelf.cs:35",
]
UNTIERED = ["env", "DOTNET_TieredCompilation=0"]
# Keeps the listing that the JIT writes for `jit`, under the name in $0.
KEEP_LISTING = 'cd "$TMPDIR"/r2rscope-* && ln -s "$0" $$.txt && exec "$@"'


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jit")
    host = cache(lambda release: make_host(folder / f"dotnet{release}", release))
    program = cache(lambda name: compile_program(name, folder))

    @cache
    def workload(release, *options):
        capture = folder / f"{release}{''.join(options)}.capture"
        listing = capture.with_suffix(".txt")
        run("jit", "-o", capture, "--full-opts", *options, "--", "sh", "-c", KEEP_LISTING, listing, host(release),
            program("Workload"), env=os.environ | {"TMPDIR": str(folder)})
        methods = document("dump", capture, "--bare", "--bounds", "--gc")["methods"]
        for method in methods:
            method["gc"] = method["gc"]["code_length"]
        return SimpleNamespace(capture=capture, methods=methods, listing=listing.read_text())

    yield SimpleNamespace(shelf=lambda release=11: [host(release), program("Shelf")], workload=workload)
    shutil.rmtree(folder)


@pytest.fixture
def capture(tmp_path, monkeypatch):
    """Where to write one. Each test must leave the folder for temporary files empty."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    yield tmp_path / "app.capture"
    assert not [*(tmp_path / "temporary").glob("r2rscope*"), *tmp_path.glob(".r2rscope*")]


def notes(method, kind):
    return [note["text"] for line in method["instructions"] for note in line.get("notes", []) if note["kind"] == kind]


def names_in(capture, *pattern):
    return [method["name"] for method in document("methods", capture, *pattern)["methods"]]


def missing_from(capture):
    return " ".join(document("info", capture)["files"][0]["missing"])


def call_sites(methods):
    return [inline for method in methods for inline in method["inlines"][1:]]


@pytest.mark.parametrize("release", RELEASES)
def test_nested_chains(lab, capture, release):
    assert run("jit", "-o", capture, "--", *UNTIERED, *lab.shelf(release)).stdout == "17\n"
    method = only_method("disasm", capture, "Shelf.ToArray")
    assert notes(method, "inlinee") == TREE
    assert [each for each in notes(method, "position") if each.startswith("INL")][-5:] == CHAINS
    # Only later releases count a result as live where its call returns.
    assert ("gcrRegs -[rax] +[r14]" if release > 8 else "gcrRegs +[r14]") in notes(method, "gc")
    calls = [line for line in method["instructions"] if line["text"].startswith("call")]
    assert [line["target"] for line in calls][:3] == [
        "CORINFO_HELP_NEWARR_1_VC", "Store.Shelf.Move(int[], int, int)", "Store.Program.Keep(object)"]
    clauses = only_method("dump", capture, "Program.Guarded")["eh"]
    assert [each.get("type", each["kind"]) for each in clauses][:2] == ["System.IndexOutOfRangeException", "filter"]
    comments = [line.get("comment") for line in only_method("disasm", capture, "Program.Price")["data"]]
    assert "2.5" in comments and sum(str(each).startswith("case ") for each in comments) == 5
    assert document("info", capture)["files"][0]["runtime"] == RELEASES[release]


@pytest.mark.parametrize("release", RELEASES)
def test_every_tier_has_a_body_with_bounds(lab, capture, release):
    run("jit", "-o", capture, "--", *lab.shelf(release), "loop")
    assert "could not be read" not in missing_from(capture)
    bodies = document("dump", capture, "Program.Main")["methods"]
    assert [body["tier"] for body in bodies] == ["Tier0", "Tier1-OSR"]
    assert run("verify", capture).stderr == ""
    # The first has patchpoints in front of its bounds. The mappings come by another way, so each checks the other.
    mappings = {(each["native"], each["il"]) for each in bodies[0]["mappings"]}
    assert len(mappings) > 10 and mappings <= {(each["native"], each["il"]) for each in bodies[0]["bounds"]}


@pytest.mark.parametrize("release", RELEASES)
def test_a_workload_agrees_with_the_jits_own_listing(lab, release):
    workload = lab.workload(release)
    methods = workload.methods
    assert len(methods) > 1500 and "check out" not in missing_from(workload.capture)
    assert all(method["gc"] == method["size"] for method in methods)
    listed = Counter(map(int, re.findall(r"; Total bytes of code (\d+)", workload.listing)))
    assert Counter(method["size"] for method in methods) <= listed
    assert len(methods) > 0.97 * listed.total()
    # Another thread can cut into a listing, and then its header and footer do not pair.
    pairs = set(re.findall(r"listing for method [^:]*:([^\[(]+)[^\0]*?Total bytes of code (\d+)",
                           workload.listing.replace("\n; Assembly", "\0; Assembly")))
    names_of_size = {}
    for name, size in pairs:
        names_of_size.setdefault(int(size), []).append(name)
    agreeing = [each for each in methods
                if any(f".{name}" in each["name"] for name in names_of_size.get(each["size"], []))]
    assert len(agreeing) > 0.97 * len(methods)

    sites = call_sites(methods)
    assert "System.Collections.Generic.List<System.DayOfWeek>.Add(System.DayOfWeek)" in {each["name"] for each in sites}
    assert len(sites) > 10_000 and not any(re.search(r"0x06|\?\?\?", each["name"]) for each in sites)
    assert sum(each["call_il"] >= 0 for each in sites) > (0.99 if release < 10 else 0.9) * len(sites)


@pytest.mark.parametrize("release", RELEASES)
def test_a_workloads_tables_agree_with_its_code(lab, release):
    assert "Errors: 0" in text("verify", lab.workload(release).capture)


def test_a_pattern_finds_the_state_machine_of_an_iterator(lab):
    assert any(">d__" in name for name in names_in(lab.workload(9).capture, "Numbers"))


def test_calls_that_are_derived_are_those_that_net_9_reports(lab):
    def by_tree(methods):
        return {(each["name"], *(inline["name"] for inline in each["inlines"])): each for each in methods}

    reported, derived = by_tree(lab.workload(9).methods), by_tree(lab.workload(9, "--derive-calls").methods)
    pairs = [(ours["call_il"], theirs["call_il"]) for tree in reported.keys() & derived.keys()
             for ours, theirs in zip(call_sites([derived[tree]]), call_sites([reported[tree]]))]
    assert len(pairs) > 10_000
    assert all(ours in (theirs, -1) for ours, theirs in pairs)
    assert 0.9 * len(pairs) < sum(ours >= 0 for ours, _ in pairs) < sum(theirs >= 0 for _, theirs in pairs)


def test_statements_that_are_derived_start_where_the_runtimes_bounds_do(lab):
    agree = []
    for method in lab.workload(9).methods:
        # Where only an inlinee's statement starts, the bound is the runtime's word on the outermost statement.
        own = {each["native"] for each in method["mappings"] if each["inline"] == 0}
        bounds = {(each["native"], each["il"]) for each in method["bounds"] if each["il"] >= 0}
        comparable = {native for native, _ in bounds} - own
        outermost = [(each["native"], re.search(r"INLRT @ (0x\w+)", each["chain"])) for each in method["mappings"]]
        agree += [(native, int(il[1], 16)) in bounds for native, il in outermost if il and native in comparable]
    assert len(agree) > 1000 and sum(agree) > 0.95 * len(agree)


def test_streams_and_status_pass_through_and_the_environment_stays_out(lab, capture):
    result = run("jit", "-o", capture, "--methods", "Shelf.*", "--", *lab.shelf(), "echo", input=b"typed in\n",
                 status=7, env=os.environ | {"PASSWORD": "open sesame"})
    assert result.stdout == "17\n" and result.stderr.startswith("typed in\nr2rscope: saved 7 bodies in ")
    assert all("Store.Shelf." in name for name in names_in(capture))
    contents = capture.read_bytes()
    assert not any(each in contents for each in (b"sesame", b"typed in", b"/tmp", bytes(lab.shelf()[1].parent)))


def test_il_and_source_come_from_the_assembly(lab, capture, pytestconfig):
    run("jit", "-o", capture, "--methods", "ToArray", "--", *UNTIERED, *lab.shelf())
    assert "--reference" in run("disasm", capture, "--source", status=2).stderr
    method = only_method("disasm", capture, "Shelf.ToArray", "--il", "-r", lab.shelf()[1].parent, "--source-map",
                         pytestconfig.rootpath / "tests/programs")
    assert [int(line.split("|")[0]) for line in notes(method, "source")] == [20, 21, 28, 35, 42, 36, 22]
    assert "IL_000e: call Store.Shelf.CopyTo(int[])" in notes(method, "il")


def start_shelf(lab, capture, ending, host=None, on_interrupt=signal.SIG_DFL):
    """Returns once the trace says that the program has done its work."""
    command = [host or lab.shelf()[0], lab.shelf()[1], ending]
    process = subprocess.Popen([TOOL, "jit", "-o", capture, "--", *command], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                               preexec_fn=lambda: signal.signal(signal.SIGINT, on_interrupt))
    assert process.stdout.readline() == b"17\n"
    (trace,) = capture.parent.glob("temporary/*/*.nettrace")
    for _ in range(1200):
        if "Price".encode("utf-16-le") in trace.read_bytes():
            break
        time.sleep(0.05)
    return process


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_passed_on_and_takes_the_capture(lab, capture, sent):
    process = start_shelf(lab, capture, "serve")
    process.send_signal(sent)
    process.communicate(timeout=60)
    assert process.returncode == 128 + sent
    assert names_in(capture, "Shelf.ToArray") == ["int[] Store.Shelf.ToArray()"]


@pytest.mark.parametrize("release", [9, 11])
def test_after_a_crash_it_keeps_what_it_has(lab, capture, release):
    """From .NET 10 on, the bodies are found in memory, so the end of the trace is no loss."""
    process = start_shelf(lab, capture, "crash", host=lab.shelf(release)[0])
    assert (b"may be missing" in process.communicate(b"\n", timeout=60)[1]) == (release == 9)
    assert process.returncode == 128 + signal.SIGABRT
    assert names_in(capture, "Shelf.ToArray") and ("did not shut down" in missing_from(capture)) == (release == 9)


def test_a_program_that_ignores_the_signal_is_captured_as_it_runs(lab, capture):
    process = start_shelf(lab, capture, "echo", on_interrupt=signal.SIG_IGN)
    process.send_signal(signal.SIGINT)
    assert process.stderr.readline().startswith(b"r2rscope: saved ")
    assert names_in(capture, "Shelf.ToArray")
    process.communicate(b"\n", timeout=60)
    assert process.returncode == 7


def test_duration_ends_the_program(capture):
    assert "status was 0" in run("jit", "-o", capture, "--duration", "0.2", "--", "sleep", "1000", status=2).stderr


def test_what_cannot_be_captured_is_said_and_leaves_the_file_alone(lab, capture):
    capture.write_text("earlier")
    for command, reason in [(["no-such-program"], "cannot run no-such-program: No such file"),
                            (["sh", "-c", "exit 3"], "is not a .NET program.*status was 3"),
                            (["dotnet", "--list-sdks"], "started none but the SDK's own")]:
        assert re.search(reason, run("jit", "-o", capture, "--", *command, status=2).stderr)
    assert capture.read_text() == "earlier"


@pytest.mark.parametrize("options", [["-o", "-"], ["-o", "/no/such/folder/file"], ["--duration", "soon"],
                                     ["--regex", "--methods", "("]])
def test_a_wrong_option_is_refused_before_the_program_runs(capture, options):
    assert text("jit", "-o", capture, *options, "--", "echo", "ran", status=2) == ""


def deny_ptrace():
    """As a container's seccomp filter can."""
    load_call_number, jump_if_equal, finish, ptrace, refuse, allow = 0x20, 0x15, 0x06, 101, 0x50001, 0x7FFF0000
    steps = [(load_call_number, 0, 0, 0), (jump_if_equal, 0, 1, ptrace), (finish, 0, 0, refuse), (finish, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    no_new_privileges, set_seccomp, prctl = 38, 22, ctypes.CDLL(None).prctl
    assert prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert prctl(set_seccomp, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def test_where_tracing_is_not_permitted_the_program_is_not_run(capture):
    result = run("jit", "-o", capture, "--", "echo", "ran", status=2, preexec_fn=deny_ptrace)
    assert result.stdout == "" and "tracing it is not permitted" in result.stderr and not capture.exists()


def test_a_runtime_whose_layout_does_not_check_out_is_refused(lab, capture, tmp_path):
    # .NET 9 with a core library that claims a later version, whose GC info is encoded differently.
    host = make_host(tmp_path / "dotnet", 9)
    (library,) = host.parent.glob(f"shared/*/*/{CORELIB}")
    Pe(library).replace(b"RTR\0\x0a\0\x01\0", b"RTR\0\x10\0\0\0").save(tmp_path / "claimed")
    process = start_shelf(lab, capture, "echo", host)
    (tmp_path / "claimed").replace(library)
    assert b"does not lay out its code as r2rscope expects" in process.communicate(b"\n", timeout=60)[1]
    assert process.returncode == 2 and not capture.exists()
