#!/usr/bin/python3
"""What `r2rscope profile` costs the tests' web app under load, and how soon it reports."""

import argparse
import random
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from inputs import TOOL

SOURCE = Path(__file__).resolve().parent.parent / "tests/programs/web"
# The profiler reads its libraries and copies the hot code in its first moments.
SETTLING = 0.4


def tell(app: subprocess.Popen[str], line: str) -> int:
    assert app.stdin and app.stdout
    print(line, file=app.stdin, flush=True)
    return int(app.stdout.readline())


def throughput(app: subprocess.Popen[str], seconds: float) -> float:
    time.sleep(SETTLING)
    answered, start = tell(app, "count"), time.perf_counter()
    time.sleep(seconds)
    return (tell(app, "count") - answered) / (time.perf_counter() - start)


def profiled(app: subprocess.Popen[str], seconds: float, options: list[str]) -> tuple[float, float]:
    """The throughput, and the time from Ctrl-C to the end of the report."""
    with subprocess.Popen([TOOL, "profile", "-p", str(app.pid), *options], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as tool:
        assert tool.stderr and b"profiling" in tool.stderr.readline()
        rate = throughput(app, seconds)
        start = time.perf_counter()
        tool.send_signal(signal.SIGINT)
        tool.communicate()
        assert tool.returncode == 0
        return rate, time.perf_counter() - start


def measure_cost(app: subprocess.Popen[str], pairs: int, seconds: float, options: list[str]) -> None:
    """The machine's speed drifts, so each profiled stretch is set against a plain one beside it, in random order."""
    falls = []
    for _ in range(pairs):
        if random.random() < 0.5:
            plain, sampled = throughput(app, seconds), profiled(app, seconds, options)[0]
        else:
            sampled, plain = profiled(app, seconds, options)[0], throughput(app, seconds)
        falls.append(100 * (1 - sampled / plain))
    error = statistics.stdev(falls) / pairs ** 0.5
    print(f"Throughput falls by {statistics.mean(falls):.1f}% (standard error {error:.1f}, median "
          f"{statistics.median(falls):.1f}%) over {pairs} pairs of {seconds} s, from {plain:.0f} requests a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", type=Path, help="a Web.dll that is built already")
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=1, help="of each half of a pair")
    parser.add_argument("--long", type=float, default=30, help="seconds of the profile whose report is timed")
    parser.add_argument("options", nargs="*", help="for r2rscope profile, after --")
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        if not given.app:
            subprocess.check_call(["dotnet", "build", SOURCE, "--configuration", "Release", "--output", scratch,
                                   "--disable-build-servers", "--artifacts-path", Path(scratch, "artifacts")],
                                  stdout=subprocess.DEVNULL)
        command = ["env", "DOTNET_RichDebugInfo=1", "dotnet", given.app or Path(scratch, "Web.dll")]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as app:
            assert app.stdout and app.stdout.readline()
            for _ in range(3):
                tell(app, "warm 30000")
            tell(app, "load")
            if given.pairs:
                measure_cost(app, given.pairs, given.seconds, given.options)
            if given.long:
                _, delay = profiled(app, given.long, [*given.options, "--save", f"{scratch}/capture"])
                print(f"A profile of {given.long} s is saved and reported in {delay:.2f} s; its capture has "
                      f"{Path(scratch, 'capture').stat().st_size / 1e6:.1f} MB")
            tell(app, "rest")


if __name__ == "__main__":
    main()
