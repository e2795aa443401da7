"""What the benchmarks read, and the other programs that do a like job."""

import json
import os
import random
import re
import subprocess
import tempfile
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("R2RSCOPE_BUILD", ROOT / "build/release"))
TOOL = BUILD / "r2rscope"
CACHE = ROOT / ".cache"
CORPUS = CACHE / "corpus"

Command = tuple[str | Path, ...]


def corelib(framework: str) -> Path:
    return CORPUS / framework / "System.Private.CoreLib.dll"


@cache
def sdk_folder() -> Path:
    version, sdks = re.findall(r"(\S+) \[(.*)\]", subprocess.check_output(["dotnet", "--list-sdks"], text=True))[-1]
    return Path(sdks, version)


def csharp_compiler() -> Command:
    """The newest SDK's, set to make a library against .NET 11."""
    return ("dotnet", "exec", sdk_folder() / "Roslyn/bincore/csc.dll", "-nologo", "-noconfig", "-nostdlib",
            "-target:library", *(f"-reference:{file}" for file in CORPUS.glob("linux-x64-11.0.0/System*.dll")))


def composite() -> Path:
    """Of an empty web app, and so of the whole framework and ASP.NET. The first call takes minutes."""
    image = CACHE / "compiled/web/Web.r2r.dll"
    if not image.exists():
        with tempfile.TemporaryDirectory() as project:
            subprocess.check_output(["dotnet", "new", "web", "--name", "Web", "--no-restore", "--output", project])
            subprocess.check_output(["dotnet", "publish", project, "--runtime", "linux-x64", "--self-contained",
                                     "-p:PublishReadyToRun=true", "-p:PublishReadyToRunComposite=true",
                                     "-p:NuGetAudit=false", "--disable-build-servers", "--output", image.parent])
    return image


def ask(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([TOOL, *arguments, "--format", "json"]))


@cache
def code_size(image: Path) -> int:
    return int(next(part["size"] for part in ask("size", image)["parts"] if part["name"] == "code"))


@cache
def code_range(image: Path) -> range:
    """From the first method's start to the last one's end."""
    listed = ask("methods", image)["methods"]
    return range(listed[0]["rva"], listed[-1]["rva"] + listed[-1]["size"])


def objdump(image: Path, machine: str) -> Command:
    largest = max(ask("methods", image)["methods"], key=itemgetter("size"))
    code = ask("dump", image, "--rva", f"{largest['rva']:x}", "--raw")["methods"][0]["functions"][0]["raw"]
    shift = image.read_bytes().index(bytes.fromhex(code)) - largest["rva"]
    return ("objdump", "-D", "-b", "binary", "-m", machine, "-M", "intel",
            f"--start-address={code_range(image).start + shift}", f"--stop-address={code_range(image).stop + shift}",
            image)


def llvm_objdump(image: Path) -> Command:
    """It reads only images for Windows."""
    base = ask("info", image)["files"][0]["image_base"]
    return ("llvm-objdump", "-d", f"--start-address={base + code_range(image).start}",
            f"--stop-address={base + code_range(image).stop}", image)


def llvm_symbolizer(image: Path, scratch: Path) -> Command:
    subprocess.check_call([TOOL, "export", image, "-o", scratch / "companion.debug"])
    return ("llvm-symbolizer", "--obj", scratch / "companion.debug")


def file_command(folder: Path, scratch: Path) -> Command:
    (scratch / "files").write_text("".join(f"{each}\n" for each in folder.rglob("*") if each.is_file()))
    return ("file", "--files-from", scratch / "files")


def random_addresses(image: Path, scratch: Path) -> Path:
    chosen = random.Random(1).choices(code_range(image), k=1_000_000)
    (scratch / "addresses").write_text("".join(f"{each:#x}\n" for each in chosen))
    return scratch / "addresses"


def copies(image: Path, count: int, scratch: Path) -> Path:
    folder = scratch / f"{count} copies"
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.dll").symlink_to(image)
    return folder
