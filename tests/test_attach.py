"""`jit -p` and `jit --core` on a small program, and the names of the addresses in its code."""

import ctypes
import mmap
import os
import random
import shutil
import signal
import struct
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import document, only_method, other_tool, run, text, unavailable
from processes import dump, held
from runtimes import compile_program, make_host

NAMES = {
    "Kind": ["typeof(Held.Line)"],
    "Text": ['"alpha"'],
    "Reflect": ["(Type)typeof(System.Collections.Generic.Dictionary<string, int[,]>)"],
    "Statics": ["&Held.Uses.label", "Held.Uses.count", "&Held.Uses.pair+0x8"],
    "Dispatch": ["virtual Held.IShape.Sides()"],
    "Shared": ["lookup(typeof(System.Collections.Generic.List<!!0>))"],
    "Loop": ["Held.Uses.Plain(ref long, System.DayOfWeek)"],
}


def still_answers(process):
    print("there", file=process.stdin, flush=True)
    return process.stdout.readline() == "there\n"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attach")
    program = compile_program("Held", folder)

    @cache
    def core():
        with held("dotnet", program, DOTNET_RichDebugInfo="1") as process:
            return dump(process, folder / "core", "--withheap")

    yield SimpleNamespace(program=program, core=core, host=cache(lambda each: make_host(folder / str(each), each)))
    shutil.rmtree(folder)


def attach(process, folder, name="app"):
    run("jit", "-o", folder / f"{name}.capture", "-p", process.pid)
    return folder / f"{name}.capture"


def tiers_in(capture, pattern="Held.Uses.*"):
    return sorted((method["name"], method["tier"]) for method in document("methods", capture, pattern)["methods"])


def lacking_names(capture):
    found = {method: text("disasm", capture, f"Uses.{method}") for method in NAMES}
    return [name for method, names in NAMES.items() for name in names if name not in found[method]]


def missing_from(capture):
    return " ".join(document("info", capture)["files"][0].get("missing", []))


@pytest.mark.parametrize("release", [10, 11])
def test_addresses_have_names(lab, tmp_path, release):
    with held(lab.host(release), lab.program) as process:
        capture = attach(process, tmp_path)
        assert still_answers(process)
    assert lacking_names(capture) == []
    assert ("int Held.Uses.Loop()", "Tier1-OSR") in tiers_in(capture)
    assert only_method("methods", capture, "lambda_method*")["name"] == (
        "System.DayOfWeek dynamicClass.lambda_method1(System.Runtime.CompilerServices.Closure, Held.Line, int[])")
    assert "DOTNET_RichDebugInfo=1" in missing_from(capture)
    assert capture.stat().st_mode & 0o777 == 0o600


def test_only_literals_are_read_from_the_heap(lab, tmp_path):
    with held("dotnet", lab.program) as process:
        capture = attach(process, tmp_path)
        (line,) = [line for line in only_method("disasm", capture, "Uses.Secret")["instructions"]
                   if line["bytes"].startswith("48b8")]
        with open(f"/proc/{process.pid}/mem", "rb", 0) as memory:
            memory.seek(int.from_bytes(bytes.fromhex(line["bytes"][4:]), "little"))
            assert memory.read(16).decode("utf-16le") == "password"
    stored = capture.read_bytes()
    assert b"alpha" in stored and b"password" not in stored and "password".encode("utf-16le") not in stored
    assert bytes(lab.program.parent) not in stored


@pytest.mark.parametrize("settings, switch", [({}, "-optimize"), ({}, "-optimize-"),
                                              ({"DOTNET_TC_QuickJit": "0"}, "-optimize"),
                                              ({"DOTNET_TC_QuickJitForLoops": "0"}, "-optimize"),
                                              ({"DOTNET_TieredCompilation": "0"}, "-optimize")])
def test_attaching_gives_what_the_runtimes_events_do(tmp_path, settings, switch):
    program = compile_program("Held", tmp_path, switch)
    traced = tmp_path / "traced.capture"
    run("jit", "-o", traced, "--", "dotnet", program, input=b"", env=os.environ | settings)
    with held("dotnet", program, DOTNET_RichDebugInfo="1", **settings) as process:
        capture = attach(process, tmp_path)
    assert tiers_in(capture) == tiers_in(traced) and len(tiers_in(capture)) > 10

    def trees(path):
        return [[(inline["name"], inline.get("parent")) for inline in method["inlines"]]
                for method in document("dump", path, "Uses.Shared")["methods"]]

    assert trees(capture) == trees(traced) and trees(capture)[0]


def test_diff_sees_another_type_and_another_string(lab, tmp_path):
    with held("dotnet", lab.program) as process:
        old = attach(process, tmp_path, "old")
    with held("dotnet", lab.program) as process:
        again = attach(process, tmp_path, "again")
    with held("dotnet", compile_program("Held", tmp_path, "-define:NEW")) as process:
        new = attach(process, tmp_path, "new")
    run("diff", old, again, "Held.Uses.*")
    shown = text("diff", old, new, "Held.Uses.*", status=1)
    assert "2 changed" in shown
    assert all(name in shown for name in ['"alpha"', '"beta"', "typeof(Held.Line)", "typeof(Held.Square)"])


def test_methods_are_listed_with_their_source(lab):
    with held("dotnet", lab.program) as process:
        shown = text("jit", "--methods", "Uses.Text", "--il", "-p", process.pid)
    assert 'ldstr "alpha"' in shown and 'mov   rax, "alpha"' in shown and "Held.cs:" in shown


def test_the_process_is_neither_traced_nor_written(lab, tmp_path):
    """Linux allows one tracer, so this one would make a second fail."""
    def writable_memory(pid):
        ranges = [[int(end, 16) for end in line.split()[0].split("-")]
                  for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if line.split()[1].startswith("rw")]
        with open(f"/proc/{pid}/mem", "rb", 0) as memory:
            return [hash(os.pread(memory.fileno(), end - start, start)) for start, end in ranges]

    ptrace_seize, ptrace_detach = 0x4206, 17
    with held("dotnet", lab.program, DOTNET_GCHeapHardLimit="0x4000000") as process:
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        assert ctypes.CDLL(None).ptrace(ptrace_seize, process.pid, None, None) == 0
        before = writable_memory(process.pid)
        assert lacking_names(attach(process, tmp_path)) == []
        assert writable_memory(process.pid) == before
        os.waitpid(process.pid, 0)
        assert ctypes.CDLL(None).ptrace(ptrace_detach, process.pid, None, None) == 0


def test_a_process_in_a_container(lab, tmp_path):
    """Its files are on a file system that only it has, and it has another id for itself."""
    (tmp_path / "inside").mkdir()
    script = 'mount -t tmpfs none "$1" && cp "$0"/Held.* "$1" && exec dotnet "$1/Held.dll"'
    with held("unshare", "--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script,
              lab.program.parent, tmp_path / "inside") as outer:
        inner = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
        capture = attach(SimpleNamespace(pid=inner), tmp_path)
    assert not [*(tmp_path / "inside").iterdir()]
    assert lacking_names(capture) == [] and "Held.cs:" in text("disasm", capture, "Uses.Loop")


def test_an_assembly_that_was_built_again_is_read_from_memory(lab, tmp_path):
    program = compile_program("Held", tmp_path)
    with held("dotnet", program) as process:
        program.unlink()
        shutil.copy(compile_program("Shelf", tmp_path), program)
        assert lacking_names(attach(process, tmp_path)) == []


@pytest.mark.parametrize("maker", ["createdump", "gcore", "kernel"])
def test_dumps(lab, tmp_path, maker):
    core, capture = tmp_path / "core", tmp_path / "dump.capture"
    if maker == "kernel" and Path("/proc/sys/kernel/core_pattern").read_text().strip() != "core":
        pytest.skip("the kernel does not write cores to the current folder")
    if maker == "gcore" and shutil.which("gdb") is None:
        unavailable("gdb is not installed")
    with held("dotnet", lab.program, cwd=tmp_path, DOTNET_GCHeapHardLimit="0x4000000") as process:
        live = attach(process, tmp_path)
        if maker == "createdump":
            dump(process, core, "--withheap")
        elif maker == "gcore":
            other_tool("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", process.pid, "-ex",
                       f"gcore {core}")
        else:
            process.send_signal(signal.SIGSYS)
            process.wait(60)
            (core,) = tmp_path.glob("core*")
    run("jit", "-o", capture, "--core", core)
    core.unlink()
    assert tiers_in(capture) == tiers_in(live) and lacking_names(capture) == []


def test_a_small_dump_says_what_it_lacks(lab, tmp_path):
    with held("dotnet", lab.program) as process:
        core = dump(process, tmp_path / "core", "--normal")
    assert "--withheap" in run("jit", "-o", tmp_path / "dump.capture", "--core", core, status=None).stderr


@contextmanager
def edited(core, folder):
    copy = Path(shutil.copy(core, folder))
    with open(copy, "r+b") as file, mmap.mmap(file.fileno(), 0) as contents:
        yield copy, contents
    copy.unlink()


def file_offset(core, address):
    first, count = struct.unpack_from("<Q", core, 32)[0], struct.unpack_from("<H", core, 56)[0]
    for kind, _, offset, start, _, size in (struct.unpack_from("<II4Q", core, first + 56 * n) for n in range(count)):
        if kind == 1 and start <= address < start + size:
            return offset + address - start


def test_a_body_that_is_damaged_is_counted_and_the_rest_are_saved(lab, tmp_path):
    capture = tmp_path / "dump.capture"
    run("jit", "-o", capture, "--core", lab.core())
    whole, address = tiers_in(capture), only_method("dump", capture, "Uses.Text", "--bare")["address"]
    with edited(lab.core(), tmp_path) as (core, contents):
        struct.pack_into("<Q", contents, file_offset(contents, address - 8), 0x1000)
        said = run("jit", "-o", capture, "--core", core).stderr
    assert f"1 body did not check out in memory (at {address:#x}: there is no memory at" in said
    assert tiers_in(capture) == [each for each in whole if "Text" not in each[0]]


def test_a_newer_contract_is_read_and_named(lab, tmp_path):
    runtime = shutil.copytree(lab.host(11).parent, tmp_path / "dotnet", symlinks=True)
    (library,) = runtime.glob("shared/*/*/libcoreclr.so")
    library.write_bytes(library.read_bytes().replace(b'"ExecutionManager":"c1"', b'"ExecutionManager":"c7"'))
    with held(runtime / "dotnet", lab.program) as process:
        capture = attach(process, tmp_path)
    assert "contract ExecutionManager c7 is newer" in missing_from(capture) and lacking_names(capture) == []


def test_a_dump_that_is_cut_short_or_torn_gets_a_message_or_a_capture(lab, tmp_path):
    """Each round points words of the runtime's heaps at their neighbours, which makes lists into rings."""
    rng, capture = random.Random(18), tmp_path / "dump.capture"
    run("jit", "-o", capture, "--core", lab.core())
    address = only_method("dump", capture, "Uses.Text", "--bare")["address"]
    with edited(lab.core(), tmp_path) as (core, contents):
        places = [at for near in range(address - (48 << 20), address + (16 << 20), 1 << 14)
                  if (at := file_offset(contents, near & ~0xFFF))]
        for _ in range(4):
            for page in rng.choices(places, k=2000):
                to, source = (page + 8 * rng.randrange(512) for _ in range(2))
                contents[to:to + 8] = contents[source:source + 8]
            assert run("jit", "-o", capture, "--core", core, status=None).returncode in (0, 2)
        (tmp_path / "short").write_bytes(contents[:1 << 20])
    assert "is cut short" in run("jit", "-o", capture, "--core", tmp_path / "short", status=2).stderr


def test_what_cannot_be_attached_to(lab, tmp_path):
    def refusal(*arguments):
        return run("jit", "-o", tmp_path / "none.capture", *arguments, status=2).stderr

    with held(sys.executable, "-uc", "print('ready'); input()") as process:
        assert f"process {process.pid}: has no .NET runtime loaded" in refusal("-p", process.pid)
    assert "there is no such process" in refusal("-p", process.pid)
    for release in (8, 9):
        with held(lab.host(release), lab.program) as process:
            assert "`jit -- COMMAND` captures .NET 8 and 9" in refusal("-p", process.pid)
    assert "is not a Linux core dump" in refusal("--core", lab.program)
    assert "give one of" in refusal() and "give one of" in refusal("-p", "1", "--", "true")
    assert "for a command that jit runs" in refusal("-p", "1", "--full-opts")
    assert not (tmp_path / "none.capture").exists()
