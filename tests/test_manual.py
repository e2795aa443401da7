"""Runs the commands that the manual and --help show, and looks for the output that they show with them."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, SAMPLES, TOOL, compiled_imagesharp, crossgen2, csharp_compiler, other_tool, text
from native_tools import running
from runtimes import compile_program

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = r"(?:r2rscope|scripts/run|perf|addr2line|gdb|lldb) "


def shown_commands(page):
    """Each with the lines of its output, if it follows a prompt."""
    content = page.read_text()
    for fenced, row in re.findall(r"^```\w*\n(.*?)^```|(^\|.*?$)", content, re.M | re.S):
        in_row = re.findall(r"`((?:r2rscope|perf record) [^`]*)`", row)
        for command in in_row + re.findall(rf"^{COMMAND}.*", fenced, re.M):
            yield command, []
        for command, output in re.findall(rf"^\$ ({COMMAND}.*)\n((?:(?!\$ ).*\n)*)", fenced, re.M):
            yield command, [line for line in output.splitlines() if line not in ("", "...")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the manual's commands name. App.dll is the sample Demo."""
    folder = tmp_path_factory.mktemp("manual")
    app, il = folder / "publish", folder / "il"
    app.mkdir()
    il.mkdir()
    shutil.copy(compile_program("Shelf", folder).with_suffix(".runtimeconfig.json"), app / "App.runtimeconfig.json")
    for name, source, kind, home in [("App", SAMPLES / "src/Demo.cs", "exe", app),
                                     ("Missing", ROOT / "tests/programs/Missing.cs", "library", folder)]:
        csharp_compiler("-unsafe", f"-target:{kind}", f"-out:{il}/{name}.dll", source, references="linux-x64-11.0.0")
        crossgen2(il / f"{name}.dll", "--out", home / f"{name}.dll")
    shutil.copy(il / "App.pdb", app)
    for place in ["", "old", "new", "old/publish", "new/publish", "bin/Release/publish", "symbols"]:
        shutil.copytree(app, folder / place, dirs_exist_ok=True)
    for name in ["pdb/Demo.dll", "pdb/Demo.pdb", "src/Demo.cs"]:
        shutil.copy(SAMPLES / name, folder)
    shutil.copy(ROOT / "tests/programs/launched/app.cs", folder)
    (folder / "tests").symlink_to(ROOT / "tests")
    (folder / "addresses.txt").write_text("11191\n")
    other_tool(TOOL, "jit", "-o", "app.capture", "--full-opts", "--", "dotnet", "App.dll", cwd=folder)
    other_tool(TOOL, "export", "app.capture", "--as", "mibc", "-o", "App.mibc", cwd=folder)
    shutil.make_archive(folder / "App", "zip", app)
    return folder


@pytest.fixture
def check(files, tmp_path, tool_environment, call_tree, request):
    """Runs commands in turn, in a copy of the files. 1234 stands for a live process, and core.1234 is its like."""
    folder = shutil.copytree(files, tmp_path / "work", symlinks=True)
    environment = {**tool_environment, "PATH": f"{BUILD}:{os.environ['PATH']}", "PERF_PAGER": "cat",
                   "UseSharedCompilation": "false"}

    def check_all(commands):
        with running(call_tree, "wait", env=environment) as process:
            for command, lines in commands:
                typed = command.replace("scripts/run", "r2rscope")
                if "core.1234" in command:
                    typed = typed.replace("core.1234", shlex.quote(str(request.getfixturevalue("core"))))
                if "ImageSharp" in command and not (folder / "SixLabors.ImageSharp.dll").exists():
                    for image, place in zip(compiled_imagesharp(), [folder / "il", folder]):
                        (place / image.name).symlink_to(image)
                typed = re.sub(r"(?<=[ /])1234\b", str(process.pid), typed)
                # perf would take a pipe for its recording.
                with (tmp_path / "output").open("w") as output:
                    done = subprocess.run(["bash", "-o", "pipefail", "-c", typed],
                                          cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output,
                                          stderr=subprocess.PIPE, text=True, timeout=200)
                has_differences = " diff " in command and (done.returncode, done.stderr) == (1, "")
                assert done.returncode == 0 or has_differences, (command, done.stderr)
                printed = iter((tmp_path / "output").read_text().splitlines())
                assert [line for line in lines if line not in printed] == [], command

    return check_all


@pytest.mark.parametrize("page", [page for page in PAGES if any(shown_commands(page))], ids=lambda page: page.name)
def test_a_page(page, check):
    check(shown_commands(page))


def test_the_examples_of_help(check):
    examples = [example for command in text("complete", "").split()
                for example in re.findall(r"^  (r2rscope .*)", text(command, "--help"), re.M)]
    assert len(examples) > 35
    check((command, []) for command in ["perf record dotnet App.dll", *examples])


def test_the_code_in_the_manual_is_that_of_the_examples():
    examples = {line.strip() for file in ROOT.glob("examples/*") for line in file.read_text().splitlines()}
    blocks = re.findall(r"^```cpp\n(.*?)^```", (ROOT / "docs/library.md").read_text(), re.M | re.S)
    assert blocks and {line.strip() for block in blocks for line in block.splitlines()} <= examples


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
