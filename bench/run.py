#!/usr/bin/python3
"""Times r2rscope beside the tools that people use today, whole processes in one run, and prints a Markdown table."""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TOOL = Path(os.environ.get("R2RSCOPE_BUILD", ROOT / "build/release")) / "r2rscope"
CORPUS = Path(os.environ.get("R2RSCOPE_CACHE", ROOT / ".cache")) / "corpus"

Command = tuple[str | Path, ...]


@dataclass(frozen=True)
class Row:
    work: str
    ours: Command
    peer_name: str
    # These are called only for the rows that are chosen, since they may have to prepare an input.
    peer: Callable[[], Command]
    standard_input: Callable[[], Path] | None = None


@cache
def median_seconds(command: Command, runs: int, standard_input: Path | None) -> float:
    """Of wall time, after one run to warm up. Output is discarded."""
    times = []
    for _ in range(runs + 1):
        with open(standard_input or os.devnull, "rb") as source:
            start = time.perf_counter()
            status = subprocess.call(command, stdin=source, stdout=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
        if status not in (0, 1):
            raise SystemExit(f"failed: {command}")
    return statistics.median(times[1:])


def peak_mebibytes(command: Command, standard_input: Path | None) -> float:
    # A process forked from this one would start with its peak.
    with open(standard_input or os.devnull, "rb") as source:
        timed = subprocess.run(["/usr/bin/time", "--format=%M", *command], stdin=source, stdout=subprocess.DEVNULL,
                               stderr=subprocess.PIPE)
    return int(timed.stderr.split()[-1]) / 1024


def corelib(framework: str) -> Path:
    return CORPUS / framework / "System.Private.CoreLib.dll"


def csharp_compiler() -> Command:
    """The newest SDK's, set to make a library against .NET 10."""
    version, sdks = re.findall(r"(\S+) \[(.*)\]", subprocess.check_output(["dotnet", "--list-sdks"], text=True))[-1]
    return ("dotnet", "exec", f"{sdks}/{version}/Roslyn/bincore/csc.dll", "-nologo", "-noconfig", "-nostdlib",
            "-target:library", *(f"-reference:{file}" for file in CORPUS.glob("linux-x64-10.0.12/System*.dll")))


def methods(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([TOOL, *arguments, "--format", "json"]))["methods"]


def code_range(image: Path) -> tuple[int, int]:
    """The file offsets of the first method's start and the last one's end."""
    listed = methods("methods", image)
    largest = max(listed, key=itemgetter("size"))
    code = methods("dump", image, "--rva", f"{largest['rva']:x}", "--raw")[0]["functions"][0]["raw"]
    shift = image.read_bytes().index(bytes.fromhex(code)) - largest["rva"]
    return listed[0]["rva"] + shift, listed[-1]["rva"] + listed[-1]["size"] + shift


@cache
def objdump(image: Path, machine: str) -> Command:
    start, end = code_range(image)
    return ("objdump", "-D", "-b", "binary", "-m", machine, "-M", "intel", f"--start-address={start}",
            f"--stop-address={end}", image)


@cache
def llvm_objdump(image: Path) -> Command:
    """It reads only images for Windows."""
    listed = methods("methods", image)
    base = json.loads(subprocess.check_output([TOOL, "info", image, "--format", "json"]))["files"][0]["image_base"]
    return ("llvm-objdump", "-d", f"--start-address={base + listed[0]['rva']}",
            f"--stop-address={base + listed[-1]['rva'] + listed[-1]['size']}", image)


@cache
def llvm_symbolizer(image: Path, scratch: Path) -> Command:
    subprocess.check_call([TOOL, "export", image, "-o", scratch / "companion.debug"])
    return ("llvm-symbolizer", "--obj", scratch / "companion.debug")


def random_addresses(image: Path, scratch: Path) -> Path:
    listed = methods("methods", image)
    chosen = random.Random(1).choices(range(listed[0]["rva"], listed[-1]["rva"]), k=1_000_000)
    (scratch / "addresses").write_text("".join(f"{each:#x}\n" for each in chosen))
    return scratch / "addresses"


def rows(scratch: Path) -> Iterator[Row]:
    image = corelib("linux-x64-10.0.12")

    def against_objdump(work: str, *arguments: str | Path) -> Row:
        return Row(work, (TOOL, *arguments), "objdump", lambda: objdump(image, "i386:x86-64"))

    yield against_objdump("`disasm`, every default annotation", "disasm", image)
    yield against_objdump("`disasm --format json`", "disasm", image, "--format", "json")
    yield against_objdump("`disasm` of one method by name", "disasm", image, "System.Version.CompareTo")
    yield against_objdump("`dump`", "dump", image)
    yield against_objdump("`dump --format json`", "dump", image, "--format", "json")
    yield against_objdump("`methods`", "methods", image)
    yield against_objdump("`size`", "size", image)
    yield against_objdump("`size --by namespace,type,method`", "size", image, "--by", "namespace,type,method")
    yield against_objdump("`size --by generic`", "size", image, "--by", "generic")
    yield against_objdump("`verify`", "verify", image)
    yield against_objdump("`verify --round-trip`", "verify", image, "--round-trip")
    yield against_objdump("`export`, with its IL listing", "export", image, "-o", scratch / "timed.debug")
    previous_patch = CORPUS.parent / "nuget/microsoft.netcore.app.runtime.linux-x64/10.0.11/runtimes/linux-x64"
    yield against_objdump("`diff` of two patch releases", "diff", previous_patch / "lib/net10.0" / image.name, image)
    yield against_objdump("`diff` of two major releases", "diff", corelib("linux-x64-9.0.20"), image)
    yield Row("`symbolize` of a million addresses", (TOOL, "symbolize", image), "llvm-symbolizer",
              lambda: llvm_symbolizer(image, scratch), lambda: random_addresses(image, scratch))
    x86 = corelib("win-x86-10.0.12")
    yield Row("`disasm` of x86", (TOOL, "disasm", x86), "objdump", lambda: objdump(x86, "i386"))
    arm64 = corelib("win-arm64-10.0.12")
    yield Row("`disasm` of Arm64", (TOOL, "disasm", arm64), "llvm-objdump", lambda: llvm_objdump(arm64))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run only the rows whose work has this text")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()

    print("| Work | Time | Peak memory | Peer | Peer's time | Times faster |\n|---|--:|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for row in (row for row in rows(Path(scratch)) if options.only in row.work):
            peer_command = row.peer()
            source = row.standard_input() if row.standard_input else None
            peer, ours = (median_seconds(command, options.runs, source) for command in (peer_command, row.ours))
            print(f"| {row.work} | {ours * 1000:.1f} ms | {peak_mebibytes(row.ours, source):.0f} MiB | "
                  f"{row.peer_name} | {peer * 1000:.0f} ms | {peer / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
