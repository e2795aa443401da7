"""Builds the program that perf and the debuggers look at, and keeps those tools away from the user's own files."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from harness import ROOT, crossgen2, csharp_compiler, unavailable

SOURCE = ROOT / "tests/programs/CallTree.cs"


def require(*programs):
    for program in programs:
        if shutil.which(program) is None:
            unavailable(f"{program} is not installed")


def build_call_tree(folder):
    """Returns the precompiled App.dll, which has its PDB beside it. The IL is in the subfolder `il`."""
    il = folder / "il/App.dll"
    il.parent.mkdir()
    csharp_compiler(f"-out:{il}", SOURCE, references="linux-x64-11.0.0")
    crossgen2(il, "--out", folder / "App.dll")
    shutil.copy(il.with_suffix(".pdb"), folder)
    options = {"framework": {"name": "Microsoft.NETCore.App", "version": "11.0.0"},
               "configProperties": {"System.Globalization.Invariant": True}}
    (folder / "App.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return folder / "App.dll"


def private_environment(home):
    """Tiering is off so that precompiled code stays in use."""
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith(("XDG_", "PERF_", "DEBUGINFOD_", "R2RSCOPE_STORE"))}
    return {**inherited, "HOME": str(home), "DEBUGINFOD_URLS": "", "DOTNET_TieredCompilation": "0",
            "DOTNET_EnableDiagnostics_IPC": "0", "DOTNET_EnableDiagnostics_Debugger": "0"}


def line_of(marker, source=SOURCE):
    (number,) = [number for number, line in enumerate(source.read_text().splitlines(), 1)
                 if line.endswith(f"// line: {marker}")]
    return number


@contextmanager
def running(app, *arguments, env, host="dotnet"):
    """The process, once it has printed a line."""
    with subprocess.Popen([host, app, *map(str, arguments)], stdout=subprocess.PIPE, env=env) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()
