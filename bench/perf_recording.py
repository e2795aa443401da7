#!/usr/bin/python3
"""Records the C# compiler with perf, and times `r2rscope perf` beside `perf report --stdio` on that recording.

With --jit it records a web app under load, and times `r2rscope perf --capture` beside `perf inject --jit`.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from inputs import ROOT, TOOL, Command, csharp_compiler

# With call chains, perf report can take many minutes.
PATIENCE = 15

CLASS = """
public class Shelf{0}<T> where T : IComparable<T> {{
    readonly List<T> items = new();
    public IEnumerable<T> Above(T low) {{ foreach (var x in items) if (x.CompareTo(low) > 0) yield return x; }}
    public async Task<int> Count(int skip) {{ await Task.Yield(); return items.Count(_ => skip++ > {0}); }}
    public string Label(object key) => key switch {{ int n when n > {0} => $"n{{n}}", string s => s.Trim(), _ => "" }};
}}
"""


def record(scratch: Path, seconds: int, options: list[str]) -> None:
    """One compiler after another, with no runtime setting, until the time is up."""
    usings = "using System; using System.Collections.Generic; using System.Linq; using System.Threading.Tasks;"
    (scratch / "Shelves.cs").write_text(usings + "".join(map(CLASS.format, range(1500))))
    loop = f'while ((SECONDS < {seconds})); do "$@" || exit; done'
    subprocess.check_call(["perf", "record", "--quiet", "-o", "perf.data", "-e", "cpu-clock:u", *options, "--", "bash",
                           "-c", loop, "bash", *csharp_compiler(), "Shelves.cs"])


def timed(command: Command, runs: int, prepare: Callable[[], None] = lambda: None, patience: int = PATIENCE) -> str:
    wall, processor = [], []
    for _ in range(runs):
        prepare()
        start, used = time.perf_counter(), sum(os.times()[2:4])
        try:
            subprocess.check_call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=patience)
        except subprocess.TimeoutExpired:
            return f"over {patience} s | "
        wall.append(time.perf_counter() - start)
        processor.append(sum(os.times()[2:4]) - used)
    return f"{statistics.median(wall):.2f} s | {statistics.median(processor):.2f} s"


def compare_with_inject(scratch: Path, runs: int) -> None:
    """Both start from one recording, for which the runtime wrote a jitdump and `jit` a capture."""
    # With the default granularity, the runtime stops writing its jitdump at the first block of stubs.
    settings = ["DOTNET_PerfMapEnabled=2", "DOTNET_PerfMapStubGranularity=2", f"DOTNET_PerfMapJitDumpPath={scratch}"]
    command: Command = ("perf", "record", "--quiet", "-k", "1", "-g", "-e", "cpu-clock:u", "-F", "999", "--", TOOL,
                        "jit", "-o", "app.capture", "--", "env", *settings, "dotnet", "web/Web.dll")
    subprocess.run(command, input=b"warm 20000\n" * 3, stdout=subprocess.DEVNULL, check=True)

    def forget() -> None:
        shutil.rmtree(".debug", ignore_errors=True)
        for file in scratch.glob("jitted-*.so"):
            file.unlink()

    convert: Command = (TOOL, "perf", "--capture", "app.capture", "-o", "named.data")
    subprocess.check_call(convert)
    print(f"{os.path.getsize('perf.data') / 2**20:.0f} MiB\n\n| Command | Time | Processor time |\n|---|--:|--:|")
    print(f"| `r2rscope perf --capture`, exporting every image | {timed(convert, runs, forget)} |")
    print(f"| The same, reusing the images | {timed(convert, runs)} |")
    inject = timed(("perf", "inject", "--jit", "-i", "perf.data", "-o", "injected.data"), runs, forget, patience=300)
    print(f"| `perf inject --jit`, which writes {len(list(scratch.glob('jitted-*.so'))):,} files | {inject} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--call-graph", choices=["none", "fp", "dwarf"], default="fp")
    parser.add_argument("--jit", action="store_true")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if options.jit:
            build: Command = ("dotnet", "build", ROOT / "tests/programs/web", "--configuration", "Release", "--output",
                              "web", "--artifacts-path", "artifacts", "--disable-build-servers")
            subprocess.check_call(build, stdout=subprocess.DEVNULL)
        os.environ.update(HOME=scratch, DEBUGINFOD_URLS="")
        if options.jit:
            compare_with_inject(Path(scratch), options.runs)
            return
        record(Path(scratch), options.seconds, ["--call-graph", options.call_graph] * (options.call_graph != "none"))
        convert: Command = (TOOL, "perf", "-o", "named.data")
        subprocess.check_call(convert)
        print(f"{os.path.getsize('perf.data') / 2**20:.0f} MiB\n\n| Command | Time | Processor time |\n|---|--:|--:|")
        cold = timed(convert, options.runs, lambda: shutil.rmtree(".debug/r2rscope"))
        print(f"| Converting, exporting every image | {cold} |")
        print(f"| Converting, reusing them | {timed(convert, options.runs)} |")
        for name in ("perf.data", "named.data"):
            report = timed(("perf", "report", "--stdio", "-i", name), options.runs)
            print(f"| `perf report --stdio -i {name}` | {report} |")


if __name__ == "__main__":
    main()
