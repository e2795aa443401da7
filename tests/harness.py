"""Runs the built command, and finds the samples and the corpus."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("R2RSCOPE_BUILD", ROOT / "build/release"))
TOOL = BUILD / "r2rscope"
CACHE = Path(os.environ.get("R2RSCOPE_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
                                                      "r2rscope"))
# Debian gives LLVM's programs their plain names here.
os.environ["PATH"] = "/usr/lib/llvm-22/bin:" + os.environ["PATH"]
# Captures must open without the assemblies that `jit` would keep, and tests leave the user's cache alone.
os.environ["R2RSCOPE_ASSEMBLIES"] = os.devnull
SAMPLES = ROOT / "tests/samples"
DEMO = SAMPLES / "linux-x64/Demo.dll"
CORELIB = "System.Private.CoreLib.dll"

FRAMEWORKS = [
    "-".join(line.split()[1:])
    for line in (ROOT / "tests/corpus.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


def frameworks_for(architecture):
    return [name for name in FRAMEWORKS if name.split("-")[1] == architecture]


def unavailable(reason):
    """Skips the test, except in CI, where everything must be available."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def framework(name):
    folder = CACHE / "corpus" / name
    if not folder.is_dir():
        unavailable(f"the corpus lacks {name}; scripts/fetch-corpus needs the .NET SDK, and micromamba for 2.1")
    return folder


def run(*arguments, status=0, **options):
    """The finished process. Its exit status must be `status`, unless that is None."""
    process = subprocess.run([TOOL, *map(str, arguments)], capture_output=True, timeout=120, **options)
    process.stdout, process.stderr = process.stdout.decode(), process.stderr.decode()
    assert status is None or process.returncode == status, process.stderr
    return process


def text(*arguments, **options):
    return run(*arguments, **options).stdout


def document(*arguments, **options):
    return json.loads(text(*arguments, "--format", "json", **options))


def only_method(command, image, *arguments):
    (method,) = document(command, image, *arguments)["methods"]
    return method


def images_in(folder):
    return [Path(file["path"]) for file in document("info", folder)["files"] if file["kind"] == "r2r"]


def other_tool(*command, **options):
    """The output of a program that we did not write."""
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True, timeout=300,
                          **options).stdout


def sdk_folder():
    """Of the newest .NET SDK."""
    if shutil.which("dotnet") is None:
        unavailable("the .NET SDK is not installed")
    version, folder = re.findall(r"(\S+) \[(.*)\]", other_tool("dotnet", "--list-sdks"))[-1]
    return Path(folder, version)


def csharp_compiler(*arguments, references):
    """Runs it with the System assemblies of that framework and nothing else."""
    return other_tool("dotnet", "exec", sdk_folder() / "Roslyn/bincore/csc.dll", "-nologo", "-noconfig", "-nostdlib",
                      "-optimize", "-debug:portable",
                      *(f"-reference:{file}" for file in framework(references).glob("System*.dll")), *arguments)


def build_oracle(name, folder, source=None):
    """Builds one of the C# programs in tests/oracles, or the given source file, and returns its dll."""
    if shutil.which("dotnet") is None:
        unavailable("the .NET SDK is not installed")
    other_tool("dotnet", "build", ROOT / "tests/oracles/Oracle.csproj", f"-p:Program={name}", "--disable-build-servers",
               "--artifacts-path", folder / "artifacts", "--output", folder, *[f"-p:Source={source}"] * bool(source))
    return folder / f"{name}.dll"


def cached(relative_path):
    """Something that scripts/fetch-corpus fetched."""
    found = sorted(CACHE.glob(relative_path))
    if not found:
        unavailable(f"the cache lacks {relative_path}; scripts/fetch-corpus needs the .NET SDK")
    return found[0]


def crossgen2(*arguments, version="11.0.0", rid="linux-x64", system=None):
    """`system` is the one to compile for, if that is not the one whose framework `rid` names."""
    system, architecture = system or rid.split("-")[0], rid.split("-")[1]
    compiler = cached(f"nuget/microsoft.netcore.app.crossgen2.linux-x64/{version}/tools/crossgen2")
    release = version.split(".")[0]
    references = framework(next(name for name in FRAMEWORKS if name.startswith(f"{rid}-{release}.")))
    return other_tool(compiler, "--optimize", "--targetos", {"win": "windows"}.get(system, system), "--targetarch",
                      architecture, "--reference", references / "*.dll", *arguments)


def compiled_imagesharp():
    """The IL, and the image with the compiler's map beside it. That takes half a minute, so it is kept."""
    il = cached("nuget/sixlabors.imagesharp/2.1.13/lib/netcoreapp3.1/SixLabors.ImageSharp.dll")
    folder = CACHE / "compiled/imagesharp-2.1.13"
    folder.parent.mkdir(exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = folder.with_name("partial")
            partial.mkdir(exist_ok=True)
            crossgen2(il, "--map", "--out", partial / il.name)
            partial.rename(folder)
    return il, folder / il.name
