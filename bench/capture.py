#!/usr/bin/python3
"""Times the C# compiler alone and under `r2rscope jit`, in turn, and likewise the SDK."""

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


def time_the_sdk(scratch: Path, runs: int) -> None:
    """`dotnet run` with a build each time, of a program that does next to nothing."""
    source = (ROOT / "tests/programs/launched/app.cs").read_text()
    command: tuple[str | Path, ...] = ("dotnet", "run", "--disable-build-servers", scratch / "app.cs")
    times: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
    for run in range(2 * runs + 1):
        (scratch / "app.cs").write_text(f"{source.replace('args is []', 'false').replace(': 5', ': 0')}// {run}")
        is_followed = run % 2 == 1
        times[is_followed].append(seconds((TOOL, "jit", "--methods", "K.Score", "--", *command) if is_followed
                                          else command))
    for name, samples in [("alone", times[False][1:]), ("under `jit`", times[True])]:
        wall, cpu = (statistics.median(each) for each in zip(*samples))
        print(f"`dotnet run app.cs` {name}, building each time: {wall:.2f} s, and {cpu:.2f} s of CPU time")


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
        time_the_sdk(Path(scratch), runs)


if __name__ == "__main__":
    main()
