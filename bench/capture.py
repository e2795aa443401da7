#!/usr/bin/python3
"""Times the C# compiler alone and under `r2rscope jit`, in turn, and prints a Markdown table."""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from inputs import ROOT, TOOL, Command, csharp_compiler


def seconds(command: Command) -> tuple[float, float]:
    """Of wall time, and of CPU time in all its processes."""
    def clocks() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before = clocks()
    subprocess.run(command, check=True, capture_output=True)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def compiler(scratch: Path, copies: int) -> Command:
    """Compiles that many copies of a test program, each in a namespace of its own."""
    source = (ROOT / "tests/programs/Shelf.cs").read_text()
    files = [scratch / f"Shelf{copy}.cs" for copy in range(copies)]
    for file in files:
        file.write_text(source.replace("namespace Store", f"namespace {file.stem}"))
    return (*csharp_compiler(), "-optimize", f"-out:{scratch}/Out.dll", *files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs

    print("| Files compiled | Alone | Captured | Slowdown | In CPU time | Capture |\n|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        capture = Path(scratch) / "csc.capture"
        for copies in (1, 500):
            command = compiler(Path(scratch), copies)
            times = [(*seconds(command), *seconds((TOOL, "jit", "-o", capture, "--", *command))) for _ in range(runs)]
            wall, cpu, captured_wall, captured_cpu = (float(statistics.median(each)) for each in zip(*times))
            print(f"| {copies} | {wall:.2f} s | {captured_wall:.2f} s | {captured_wall / wall:.2f} | "
                  f"{captured_cpu / cpu:.2f} | {capture.stat().st_size / 2**20:.1f} MiB |", flush=True)


if __name__ == "__main__":
    main()
