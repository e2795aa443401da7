"""Ordinary mistakes get the cause and the next step, and ordinary variety just works, in every command."""

import os
import shutil
import subprocess

import pytest

from bundles import bundle
from harness import DEMO, SAMPLES, TOOL, cached, csharp_compiler, document, run, text
from pe import Pe

COMMANDS = [["methods"], ["disasm"], ["dump"], ["verify"], ["export", "-o", "companion"]]
# Root may read and write anything, unless it gives that up.
AS_PLAIN_USER = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] * (os.geteuid() == 0)


def as_plain_user(*arguments, **options):
    return subprocess.run([*AS_PLAIN_USER, TOOL, *arguments], capture_output=True, text=True, **options)


def copy_of(find):
    return lambda path: shutil.copy(find(), path)


@pytest.mark.parametrize("make, cause, step", [
    (copy_of(lambda: SAMPLES / "il/Demo.dll"), "is an IL-only assembly", "-p:PublishReadyToRun=true"),
    (copy_of(lambda: cached("nuget/microsoft.netcore.app.ref/*/ref/*/System.Linq.dll")), "is a reference assembly",
     "use the assembly of that name that the app or the runtime ships"),
    (copy_of(lambda: cached("nuget/microsoft.netcore.app.host.linux-x64/*/runtimes/*/native/apphost")),
     "is a .NET app host", "the .dll of the same name beside it"),
    (copy_of(lambda: SAMPLES / "composite/Shop.dll"), "composite Shop.r2r.dll, which is not beside it", "--reference"),
    (copy_of(lambda: SAMPLES / "pdb/Demo.pdb"), "is a portable PDB", "name the .dll"),
    (lambda path: path.write_bytes(b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"), "is a Windows PDB", "name the .dll"),
    (lambda path: path.write_bytes(b"PK\3\4" + bytes(26)), "zip archive", "may have been cut short"),
    (lambda path: (path.mkdir(), shutil.copy(SAMPLES / "il/Demo.dll", path)), "folder", "`info`"),
    (lambda path: path.touch(), "is empty", "copy or build it again"),
    (lambda path: path.touch(0), "Permission denied", "run as a user who can read it"),
], ids=["il", "reference", "apphost", "component", "pdb", "windows-pdb", "zip", "folder", "empty", "forbidden"])
def test_a_mistake_gets_its_cause_and_the_next_step(tmp_path, make, cause, step):
    make(tmp_path / "input")
    for command in COMMANDS:
        process = as_plain_user(*command, "input", cwd=tmp_path)
        (line,) = process.stderr.splitlines()
        assert process.returncode == 2 and line.startswith("r2rscope: input: ") and cause in line and step in line
    assert os.listdir(tmp_path) == ["input"]


def test_any_path_works_and_nothing_is_written_beside_the_input(tmp_path):
    folder = tmp_path / "Мои файлы" / "程序 'a' $(b) *"
    folder.mkdir(parents=True)
    for name in ["Shop.dll", "Stock.dll", "Shop.r2r.dll"]:
        shutil.copy(SAMPLES / "composite" / name, folder / name.upper())
    (folder / "loop").symlink_to(folder.parent)
    (folder / "self").symlink_to("self")
    (tmp_path / "Link.dll").symlink_to(folder / "SHOP.DLL")
    folder.chmod(0o555)
    expected = text("disasm", SAMPLES / "composite/Shop.dll")
    for image in [folder / "SHOP.DLL", tmp_path / "Link.dll", folder / "loop" / folder.name / "SHOP.DLL"]:
        assert as_plain_user("disasm", image, cwd=folder, check=True).stdout == expected
    assert "Images: 1," in as_plain_user("verify", folder.parent, cwd=folder, check=True).stdout
    as_plain_user("export", folder, "-o", tmp_path / "out", cwd=folder, check=True)
    assert sorted(os.listdir(tmp_path / "out")) == ["SHOP.R2R.DLL.debug", "SHOP.R2R.DLL.il"]
    assert "cannot write listing: Permission denied" in as_plain_user("dump", DEMO, "-o", "listing", cwd=folder).stderr
    folder.chmod(0o755)


@pytest.mark.parametrize("pipe", ["-", "/dev/stdin"])
def test_every_command_reads_a_pipe(tmp_path, pipe):
    for command in ["methods", "dump", "verify"]:
        piped, named = document(command, pipe, input=DEMO.read_bytes()), document(command, DEMO)
        assert {**piped, "image": None} == {**named, "image": None}
    assert document("info", pipe, input=DEMO.read_bytes())["files"][0]["kind"] == "r2r"
    perf_map = ["--as", "r2rmap", "-o", "-"]
    assert text("export", pipe, *perf_map, input=DEMO.read_bytes()) == text("export", DEMO, *perf_map)


def test_no_output_holds_a_control_character_or_invalid_utf8(tmp_path):
    """Of names, literals, the compiler's name, the PDB's paths and locals, and the file's own name."""
    def spoil(data):
        for name in [b"Flow", b"Regions", b"text", b"total", b"Demo.cs", b"Crossgen", b"System.Runtime"]:
            data = data.replace(name, b"\x1b\x9b\r\xff".ljust(len(name), b"\x07"))
        return data

    pe = Pe(SAMPLES / "pdb/Demo.dll")
    pe.data = spoil(pe.data).replace(b"\0a\0", b"\0\x1b\0")
    image = pe.save(tmp_path / os.fsdecode(b"\x1b[2J\xff.dll"))
    (tmp_path / "Other.pdb").write_bytes(spoil((SAMPLES / "pdb/Demo.pdb").read_bytes()))
    pdb = ["--pdb", tmp_path / "Other.pdb"]
    runs = [["info"], ["methods"], ["methods", "Summ"], ["verify", "--notes"],
            ["dump", "*", "--section", "all", *pdb], ["disasm", "--il", "--source", *pdb],
            ["symbolize", "11090", *pdb], ["cfg", "--rva", "11090", *pdb]]
    runs += [[*each, "--format", "json"] for each in runs]
    runs += [["export", "--as", "r2rmap", "-o", "-"], ["export", "-o", tmp_path / "out"]]
    outputs = []
    for command, *options in runs:
        process = run(command, image, *options, status=None)
        outputs.append(process.stdout + process.stderr)
        assert "u001b" in outputs[-1] or command == "verify" or "-o" in options
    outputs.append(next(tmp_path.glob("*.il")).read_bytes().decode())
    assert all(line.isprintable() for output in outputs for line in output.split("\n"))


@pytest.mark.parametrize("command, victim", [
    ("size pdb", "pdb/Demo.dll"), ("info pdb", "pdb/Demo.pdb"), ("diff pdb pdb", "pdb/Lines.dll"),
    ("disasm pdb/Demo.dll", "pdb/Demo.pdb"), ("dump composite/Shop.dll", "composite/Shop.r2r.dll"),
    ("export composite/Shop.r2r.dll", "composite/Stock.dll"), ("symbolize pdb/Demo.dll", "addresses"),
    ("disasm pdb/Demo.dll Bag.Count --source-map src", "src/Demo.cs"),
])
def test_what_is_read_without_being_named_is_not_overwritten(tmp_path, command, victim):
    for name in ["pdb", "composite", "src"]:
        shutil.copytree(SAMPLES / name, tmp_path / name)
    (tmp_path / "addresses").write_text("11191\n")
    before = (tmp_path / victim).read_bytes()
    with (tmp_path / "addresses").open() as addresses:
        process = run(*command.split(), "-o", victim, cwd=tmp_path, stdin=addresses, status=2)
    assert "will not be overwritten" in process.stderr and (tmp_path / victim).read_bytes() == before


def test_a_report_can_be_written_again_into_the_folder_that_it_is_about(tmp_path):
    shutil.copy(DEMO, tmp_path)
    for command in ["size", "info", "info"]:
        run(command, tmp_path, "-o", tmp_path / "report")
    assert ".r2rscope" not in (tmp_path / "report").read_text()


@pytest.mark.parametrize("contents", [b"", b"M", bytes(5000)])
@pytest.mark.parametrize("name", ["Shop.r2r.dll", "Demo.dll"])
def test_a_ruined_assembly_in_a_folder_is_never_silent(tmp_path, name, contents):
    for side in ["old", "new"]:
        shutil.copytree(SAMPLES / "composite", tmp_path / side)
        shutil.copy(DEMO, tmp_path / side)
    (tmp_path / "new" / name).write_bytes(contents)
    for command in ["diff old new --max-growth 0", "verify new", "size new", "export new -o symbols"]:
        assert f"new/{name}: is named as an assembly" in run(*command.split(), cwd=tmp_path, status=2).stderr


def test_member_applies_to_whichever_input_is_a_bundle(tmp_path):
    (tmp_path / "app").mkdir()
    members = [(b"Demo.dll", DEMO.read_bytes(), 0), (b"Lines.dll", (SAMPLES / "pdb/Lines.dll").read_bytes(), 0)]
    (tmp_path / "app/App").write_bytes(bundle(members))
    for base, new in [(DEMO, tmp_path / "app/App"), (tmp_path / "app", tmp_path / "app")]:
        assert document("diff", base, new, "--member", "Demo")["unchanged"] == 48
        sizes = document("size", new, "--base", base, "--member", "Demo")
        assert sizes["file_size"] == sizes["base_file_size"] == DEMO.stat().st_size
    assert "not a single-file bundle" in run("diff", DEMO.parent, DEMO.parent, "--member", "Demo", status=2).stderr


def test_an_assembly_with_nothing_to_compile_is_told_from_one_that_was_not_compiled(tmp_path):
    (tmp_path / "I.cs").write_text("public interface IShape { double Area(); }")
    csharp_compiler("-target:library", f"-out:{tmp_path}/I.dll", tmp_path / "I.cs", references="linux-x64-11.0.0")
    assert "nothing to compile" in run("methods", tmp_path / "I.dll", status=2).stderr
    files = document("info", tmp_path / "I.dll", SAMPLES / "il/Demo.dll")["files"]
    assert [file["description"] for file in files] == ["assembly without code", "IL-only assembly"]


def test_a_pdb_whose_name_is_in_capitals(tmp_path):
    shutil.copy(SAMPLES / "pdb/Demo.dll", tmp_path / "S.DLL")
    shutil.copy(SAMPLES / "pdb/Demo.pdb", tmp_path / "S.PDB")
    assert "Demo.cs:75" in text("disasm", tmp_path / "S.DLL", "Flow.Sum")
