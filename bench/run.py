#!/usr/bin/python3
"""Times r2rscope beside the tools that people use today, as whole processes, and prints the tables of docs/speed.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import inputs
from inputs import BUILD, TOOL, Command, corelib

CORELIB = corelib("linux-x64-11.0.0")


class Run(NamedTuple):
    command: Command
    standard_input: Path = Path(os.devnull)
    # Emptied before each run, since freeing the last run's files is no part of the work.
    output_folder: Path | None = None

    def milliseconds(self) -> float:
        if self.output_folder:
            shutil.rmtree(self.output_folder, ignore_errors=True)
        start = time.perf_counter()
        self.call()
        return (time.perf_counter() - start) * 1000

    def call(self, *wrapper: str) -> bytes:
        """Returns standard error. Output is discarded."""
        with self.standard_input.open("rb") as source:
            process = subprocess.run([*wrapper, *self.command], stdin=source, stdout=subprocess.DEVNULL,
                                     stderr=subprocess.PIPE)
        if process.returncode not in (0, 1):
            raise SystemExit(f"failed: {self.command}: {process.stderr[-500:]!r}")
        return process.stderr

    def mebibytes(self) -> float:
        # A process forked from this one would start with its peak.
        return int(self.call("/usr/bin/time", "--format=%M").split()[-1]) / 1024


def ours(*arguments: str | Path) -> Run:
    return Run((TOOL, *arguments))


def export(image: Path, scratch: Path) -> Run:
    return Run((TOOL, "export", image, "-o", f"{scratch}/exported/"), output_folder=scratch / "exported")


def measure(runs: Iterable[Run], rounds: int, turn_seconds: float = 0) -> dict[Run, float]:
    """Median milliseconds, after one run to warm up. They take turns, so that a slow spell falls on all alike."""
    times: dict[Run, list[float]] = {run: [] for run in runs}
    for run in times:
        run.call()
    for _ in range(rounds):
        for run, measured in times.items():
            turn_end = time.perf_counter() + turn_seconds
            measured.append(run.milliseconds())
            while time.perf_counter() < turn_end:
                measured.append(run.milliseconds())
    return {run: statistics.median(measured) for run, measured in times.items()}


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(first: str, *others: str) -> None:
    print_row(first, *others)
    print("|---|" + "--:|" * len(others))


def milliseconds(value: float) -> str:
    return f"{value:,.{1 if value < 20 else 0}f} ms"


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def print_targets(scratch: Path, rounds: int) -> None:
    x86, arm64, sdk = corelib("win-x86-11.0.0"), corelib("win-arm64-10.0.12"), inputs.sdk_folder()
    addresses = inputs.random_addresses(CORELIB, scratch)
    previous = corelib("linux-x64-10.0.12")
    patch = inputs.CACHE / "nuget/microsoft.netcore.app.runtime.linux-x64/10.0.11/runtimes/linux-x64/lib/net10.0"
    yardstick = "Y", Run(inputs.objdump(CORELIB, "i386:x86-64"))
    disasm, dump = ours("disasm", CORELIB), ours("dump", CORELIB)
    # The last of each is how many times faster than its peer it should be.
    rows = [
        ("`disasm`, every default annotation", disasm, *yardstick, 10.0),
        ("`dump`", dump, *yardstick, 14),
        ("`dump --format json`", ours("dump", CORELIB, "--format", "json"), "`dump`", dump, 1 / 1.5),
        ("`disasm` of one method by name", ours("disasm", CORELIB, "System.Version.CompareTo"), *yardstick, 190),
        ("`export`, with its IL listing", export(CORELIB, scratch), *yardstick, 10),
        ("`verify`", ours("verify", CORELIB), *yardstick, 5),
        ("`diff` of two patch releases", ours("diff", patch / CORELIB.name, previous), *yardstick, 5),
        ("`diff` of two major releases", ours("diff", previous, CORELIB), *yardstick, 5),
        ("`size`", ours("size", CORELIB), *yardstick, 20),
        ("`symbolize` of a million addresses", Run((TOOL, "symbolize", CORELIB), addresses), "llvm-symbolizer",
         Run(inputs.llvm_symbolizer(CORELIB, scratch), addresses), 3),
        ("`info` of the SDK's folder", ours("info", sdk), "file", Run(inputs.file_command(sdk, scratch)), 2),
        ("`disasm` of x86", ours("disasm", x86), "objdump", Run(inputs.objdump(x86, "i386")), 10),
        ("`disasm` of Arm64", ours("disasm", arm64), "llvm-objdump", Run(inputs.llvm_objdump(arm64)), 10),
    ]
    times = measure((run for row in rows for run in (row[1], row[3])), rounds, turn_seconds=0.7)
    print_heading("Work", "Time", "Peak memory", "Peer", "Times faster", "Target")
    for work, run, peer_name, peer, target in rows:
        ratio, memory = times[peer] / times[run], run.mebibytes()
        print_row(work, milliseconds(times[run]),
                  f"{memory:.0f} MiB" + f" (at most {verdict('64', memory <= 64)})" * (run in (disasm, dump)),
                  f"{peer_name}, {milliseconds(times[peer])}", f"{ratio:.1f}",
                  verdict(f"{target:.3g}", ratio >= target))


def print_scaling(scratch: Path, rounds: int) -> None:
    composite, one, ten = inputs.composite(), inputs.copies(CORELIB, 1, scratch), inputs.copies(CORELIB, 10, scratch)
    more_code = inputs.code_size(composite) / inputs.code_size(CORELIB)
    rows = [(f"`{command}` of the composite", ours(command, CORELIB), ours(command, composite), more_code)
            for command in ("disasm", "dump")]
    rows += [(f"`{command}` of ten CoreLibs", ours(command, one), ours(command, ten), 10)
             for command in ("verify", "size")]
    rows += [("`diff` of ten CoreLibs", ours("diff", one, one), ours("diff", ten, ten), 10)]
    times = measure((run for row in rows for run in row[1:3]), rounds)
    print_heading("Against one CoreLib", "Times the code", "Times the time", "Times the memory", "Target")
    for work, small, large, factor in rows:
        slower, larger = times[large] / times[small], large.mebibytes() / small.mebibytes()
        print_row(work, f"{factor:.1f}", f"{slower:.1f}", f"{larger:.1f}",
                  verdict(f"{1.1 * factor:.1f} and {factor:.1f}", slower <= 1.1 * factor and larger <= factor))


def print_survey(scratch: Path, rounds: int) -> None:
    sdk = inputs.sdk_folder()
    images = {"System.Linq": CORELIB.with_name("System.Linq.dll"), "CoreLib": CORELIB,
              "Arm64": corelib("linux-arm64-11.0.0"), "Arm32": corelib("linux-arm-8.0.6"),
              "x86": corelib("win-x86-11.0.0"), "C#": sdk / "Roslyn/bincore/Microsoft.CodeAnalysis.CSharp.dll",
              "F#": sdk / "FSharp/FSharp.Compiler.Service.dll", "Composite": inputs.composite()}
    works = ["info", "methods", "methods --missing", "disasm", "disasm --format json", "disasm --format html",
             "disasm ToString", "dump", "dump --format json", "cfg", "verify", "export", "size",
             "size --by namespace,type,method --format csv", "size --format html", "diff", "diff --format html",
             "Reader::listing", "Reader::instructions", "Reader::tables"]

    def run_of(work: str, path: Path) -> Run:
        command, *options = work.split()
        if command.startswith("Reader::"):
            return Run((BUILD / "library_bench", command.removeprefix("Reader::"), path))
        if command == "export":
            return export(path, scratch)
        more = ["--rva", f"{inputs.code_range(path).start:x}"] if command == "cfg" else []
        return ours(command, *[path] * (2 if command == "diff" else 1), *options, *more)

    print_heading("Milliseconds", *images, "SDK")
    print_row("Megabytes of code", *(f"{inputs.code_size(each) / 1e6:.1f}" for each in [*images.values(), sdk]))
    for work in works:
        takes_folder = work in ("info", "verify", "size", "diff")
        runs = [run_of(work, path) for path in [*images.values(), *[sdk] * takes_folder]]
        print_row(f"`{work}`", *(f"{each:,.0f}" for each in measure(runs, rounds).values()), *[""] * (not takes_folder))


def main() -> None:
    tables = {"targets": (print_targets, 6), "scaling": (print_scaling, 3), "survey": (print_survey, 1)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, help="print one table")
    parser.add_argument("--runs", type=int, help="turns of each command (default: 6, 3 and 1 for the three tables)")
    options = parser.parse_args()
    for name, (print_table, rounds) in tables.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                print_table(Path(scratch), options.runs or rounds)
            print()


if __name__ == "__main__":
    main()
