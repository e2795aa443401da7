#!/usr/bin/python3
"""Publishes tests/programs/notes with each remedy of `r2rscope startup`, and prints what its start-up then costs.

The composites take minutes to compile, so what is published is kept."""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from capture import seconds
from inputs import CACHE, ROOT, TOOL

PRECOMPILED = ["PublishReadyToRun=true"]
COMPOSITE = [*PRECOMPILED, "SelfContained=true", "PublishReadyToRunComposite=true"]
NO_DYNAMIC_CODE = "DynamicCodeSupport=false"
BUILDS: dict[str, list[str]] = {
    "il": [],
    "folder": PRECOMPILED,
    "single-file": [*COMPOSITE, "PublishSingleFile=true"],
    "generator": [*PRECOMPILED, "EnableRequestDelegateGenerator=true"],
    "composite": COMPOSITE,
    "composite-nodyn": [*COMPOSITE, NO_DYNAMIC_CODE],
    "profiled": COMPOSITE,
    "profiled-nodyn": [*COMPOSITE, NO_DYNAMIC_CODE],
}


def startup(program: Path, *options: str | Path) -> Any:
    return json.loads(subprocess.check_output([TOOL, "startup", "--format", "json", *options, "--", program],
                                              stderr=subprocess.DEVNULL))


def add_profile(project: Path, folder: Path) -> None:
    captures = [project / f"{build}.capture" for build in ("composite", "composite-nodyn")]
    for capture in captures:
        startup(folder / capture.stem / "Notes", "--save", capture)
    subprocess.check_call([TOOL, "export", *captures, "--as", "mibc", "-o", project / "Notes.mibc"])
    (project / "Directory.Build.props").write_text(
        '<Project><ItemGroup><PublishReadyToRunPgoFiles Include="Notes.mibc" /></ItemGroup></Project>')


def publish(build: str, folder: Path) -> Path:
    if not (folder / build).exists():
        with tempfile.TemporaryDirectory() as scratch:
            project = shutil.copytree(ROOT / "tests/programs/notes", Path(scratch) / "notes")
            if build.startswith("profiled"):
                add_profile(project, folder)
            subprocess.check_output(["dotnet", "publish", project, "--runtime", "linux-x64", "--disable-build-servers",
                                     *(f"-p:{each}" for each in BUILDS[build]), "--output", folder / build])
    return folder / build / "Notes"


def undisturbed_time(reports: list[Any]) -> float:
    """The sum of each body's least time, since a thread that loses its processor charges the wait to one body."""
    def times(report: Any) -> dict[tuple[str, int], float]:
        seen: Counter[str] = Counter()
        found = {}
        for method in report["methods"]:
            if method["cause"] != "recompiled":
                seen[method["name"]] += 1
                found[method["name"], seen[method["name"]]] = method["milliseconds"]
        return found

    runs = [times(report) for report in reports]
    return sum(min(run[body] for run in runs if body in run) for body in runs[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--folder", type=Path, default=CACHE / "compiled/notes")
    arguments = parser.parse_args()

    programs = {build: publish(build, arguments.folder) for build in BUILDS}
    print("| Build | Bodies | JIT time | CPU time of an untraced run | Causes |\n|---|--:|--:|--:|---|")
    for build, program in programs.items():
        reports = [startup(program) for _ in range(arguments.runs)]
        middle = sorted(reports, key=lambda report: int(report["summary"]["count"]))[len(reports) // 2]
        cpu = statistics.median(seconds((program,))[1] for _ in range(arguments.runs))
        causes = ", ".join(f"{each['cause']} {each['count']}" for each in middle["causes"] if each["delays_startup"])
        print(f"| {build} | {middle['summary']['count']} | {undisturbed_time(reports):.0f} ms | "
              f"{cpu * 1000:.0f} ms | {causes} |", flush=True)


if __name__ == "__main__":
    main()
