"""Runs the programs of tests/programs on each release of the runtime that `jit` supports."""

import json
import shutil
from pathlib import Path

from harness import ROOT, cached, csharp_compiler, unavailable

RELEASES = {8: "8.0.31", 9: "9.0.20", 10: "10.0.12", 11: "11.0.0"}


def installed_host():
    if shutil.which("dotnet") is None:
        unavailable("the .NET SDK is not installed")
    return Path(shutil.which("dotnet")).resolve()


def make_host(folder, release):
    """A `dotnet` that has only one runtime, put together from that runtime's package."""
    version = RELEASES[release]
    pack = cached(f"nuget/microsoft.netcore.app.runtime.linux-x64/{version}/runtimes/linux-x64")
    shared, resolver = folder / "shared/Microsoft.NETCore.App" / version, folder / "host/fxr" / version
    shared.mkdir(parents=True)
    resolver.mkdir(parents=True)
    # The host follows links, and the runtime looks for its core library beside itself.
    for file in [*pack.glob("lib/net*/*"), *pack.glob("native/*")]:
        beside_runtime = file.suffix != ".dll" or file.name == "System.Private.CoreLib.dll"
        shutil.copy(file, shared) if beside_runtime else (shared / file.name).symlink_to(file)
    shutil.copy(shared / "libhostfxr.so", resolver)
    return Path(shutil.copy(installed_host(), folder))


def compile_program(name, folder, *switches, release=8):
    """By default against the oldest release, so that the same IL runs on all."""
    sources, program = ROOT / "tests/programs", folder / f"{name}.dll"
    csharp_compiler("-deterministic", f"-pathmap:{sources}=/src,{folder}=/out", f"-out:{program}",
                    *switches, sources / f"{name}.cs", references=f"linux-x64-{RELEASES[release]}")
    options = {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}, "rollForward": "Major",
               "configProperties": {"System.Globalization.Invariant": True}}
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return program
