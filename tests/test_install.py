"""What `cmake --install` and CPack deliver, used from outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, DEMO, ROOT, SAMPLES, document, only_method, other_tool, text, unavailable
from native_tools import require

ARM = SAMPLES / "linux-arm64/Demo.dll"
C_AND_CPP = re.compile(r"(ld-linux.*|lib(c|m|gcc_s|stdc\+\+))\.so")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, so nothing can depend on its place."""
    folder = tmp_path_factory.mktemp("installed")
    other_tool("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "a prefix")


def package(generator, pattern, folder):
    other_tool("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder, cwd=folder)
    (made,) = folder.glob(pattern)
    return made


def assert_does_the_main_job(*command):
    """For x64, and for Arm64, which needs the module."""
    for image in (DEMO, ARM):
        with image.open("rb") as source:
            assert other_tool(*command, "disasm", "-", "Bag.Count", stdin=source) == text("disasm", image, "Bag.Count")


def assert_the_check_agrees_with_the_commands(check_build):
    base = SAMPLES / "net10/Demo.dll"
    changes = document("diff", base, DEMO, status=1)
    expected = [f"{status} {each['new_size'] - each['base_size']} {each['name']}"
                for status in ("changed", "added", "removed", "lost", "gained", "unchecked")
                for each in changes[status]]
    expected += [f"size {each['size']} {each['name']}"
                 for each in document("size", DEMO, "--by", "type", "--top", 5)["groups"]]
    expected += [f"{each['severity']} {each['code']} {each['method']}" for each in document("verify", DEMO)["findings"]]
    for budget, status in (("100%", 0), ("-50%", 1)):
        checked = subprocess.run([check_build, base, DEMO, budget], capture_output=True, text=True)
        assert (checked.returncode, sorted(checked.stdout.splitlines())) == (status, sorted(expected))


def assert_examples_work(folder):
    for image in (DEMO, ARM):
        method = only_method("disasm", image, "Bag.Count")
        printed = other_tool(folder / "list_calls", image, "Bag.Count")
        assert printed.startswith(method["name"] + "\n")
        assert re.search(r"^  label is in (rsi|x1) from 0$", printed, re.M)
        assert re.findall(r"^  uses (.*)", printed, re.M) == [each["target"] for each in method["instructions"]
                                                              if each["target"]]
    refused = subprocess.run([folder / "list_calls", SAMPLES / "il/Demo.dll", "*"], capture_output=True, text=True)
    assert refused.returncode == 2 and "is an IL-only assembly" in refused.stderr
    other_tool(folder / "export_symbols", DEMO, folder)
    assert other_tool("addr2line", "-fe", folder / "Demo.dll.debug", "0x11191").startswith("Demo.Flow.Sum(int[])\n")
    assert (folder / "Demo.dll.il").exists()
    assert_the_check_agrees_with_the_commands(folder / "check_build")


def build_examples(source, folder, *options):
    """With GCC, which the scripts do not use, and without optimising, which is quicker."""
    other_tool("cmake", "-S", source, "-B", folder, "-G", "Ninja", "-DCMAKE_CXX_COMPILER=g++", *options)
    built = subprocess.run(["cmake", "--build", folder, "--parallel", "2"], capture_output=True, text=True)
    assert built.returncode == 0, built.stdout[-5000:]
    return folder


def test_the_installed_command_works(prefix):
    assert_does_the_main_job(prefix / "bin/r2rscope")


def test_a_program_builds_against_the_installed_package(prefix, tmp_path):
    examples = prefix / "share/doc/r2rscope/examples"
    assert_examples_work(build_examples(examples, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"))


def test_a_program_builds_with_fetch_content(tmp_path):
    repository = tmp_path / "repository"
    for name in other_tool("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "--initial-branch=main"], ["add", "--all"], [*identity, "commit", "--message=All"]):
        other_tool("git", *command, cwd=repository)
    project = shutil.copytree(ROOT / "examples", tmp_path / "project")
    assert_examples_work(build_examples(project, tmp_path / "build", f"-DR2RSCOPE_URL={repository.as_uri()}",
                                        "-DR2RSCOPE_WARNINGS_AS_ERRORS=ON"))


def test_public_headers_need_only_each_other_and_the_standard_library(prefix):
    headers = sorted(prefix.glob("include/r2rscope/*.h"))
    included = {name for header in headers for name in re.findall(r'#include [<"](.*)[>"]', header.read_text())}
    assert {name for name in included if not name.isidentifier()} <= {f"r2rscope/{each.name}" for each in headers}
    exported = other_tool("nm", "--dynamic", "--defined-only", "--demangle", *prefix.glob("lib*/libr2rscope.so"))
    assert "r2rscope::api::Image::open" in exported
    assert [line for line in exported.splitlines() if not re.match(r"\w+ \w (typeinfo for )?r2rscope::", line)] == []


def test_the_tarball_runs_where_there_is_only_c_and_cpp(tmp_path):
    isolated = ["unshare", "--map-root-user"]
    if subprocess.run([*isolated, "true"]).returncode != 0:
        unavailable("this system does not allow a private root")
    root = tmp_path / "root"
    (root / "opt").mkdir(parents=True)
    other_tool("tar", "-xf", package("TGZ", "*.tar.gz", tmp_path), "--strip-components=1", "-C", root / "opt")
    for library in re.findall(r"(/\S+) \(0x", other_tool("ldd", BUILD / "r2rscope")):
        if C_AND_CPP.match(Path(library).name):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    # With no /proc, this is how the loader learns where the program is.
    assert_does_the_main_job("env", "LD_ORIGIN_PATH=/opt/bin", *isolated, f"--root={root}", "/opt/bin/r2rscope")
    assert (root / "opt/share/doc/r2rscope/third-party/libzydis-dev").stat().st_size > 0


def test_the_deb_installs_and_names_what_it_needs(tmp_path):
    require("dpkg", "dpkg-shlibdeps")
    deb, root = package("DEB", "*.deb", tmp_path), tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    # With this machine's list of packages, dpkg checks the dependencies for real.
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
    other_tool("dpkg", f"--root={root}", "--force-not-root", "--force-script-chrootless", "--force-bad-path",
               "--log=/dev/null", "--install", deb, env={**os.environ, "DPKG_ROOT": str(root)})
    assert_does_the_main_job(root / "usr/bin/r2rscope")
    assert "libzydis" in other_tool("dpkg-deb", "--field", deb, "Depends")
    assert [file.name for file in root.glob("usr/lib*/r2rscope/*")] == ["r2rscope-llvm.so"]


def test_the_man_page_has_every_command_and_option(prefix):
    require("groff")
    rendered = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                               prefix / "share/man/man1/r2rscope.1"], capture_output=True, text=True, check=True)
    assert rendered.stderr == ""
    sections = dict(re.findall(r"^   (\w+)\n(.*?)(?=^ {0,3}\S)", rendered.stdout, re.M | re.S))
    assert sorted(sections) == text("complete", "").split()
    for command, section in sections.items():
        assert set(re.findall(r"--\w[\w-]+", text(command, "--help"))) - {"--help"} <= set(
            re.findall(r"--\w[\w-]+", section))
