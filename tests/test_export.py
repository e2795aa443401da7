"""`export`, as binutils, LLVM, elfutils, gdb and ld read its files, and against crossgen2's own perf map."""

import random
import re
import shutil
import subprocess

import pytest

import stack_follower
from harness import CORELIB, DEMO, SAMPLES, crossgen2, document, framework, other_tool, run

CORELIBS = ["linux-x64-11.0.0", "linux-arm64-11.0.0", "win-x86-11.0.0", "linux-arm-8.0.6"]
WITH_PDB = SAMPLES / "pdb/Demo.dll"


def export(image, folder, *options, name="out.debug"):
    run("export", image, "-o", folder / name, *options)
    return folder / name


def complaints(*command):
    process = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    return process.returncode, process.stderr


def assert_accepted(path):
    assert not re.search("warning|error:", other_tool("llvm-dwarfdump", "--verify", path))
    assert complaints("readelf", "--all", "--debug-dump", path) == (0, "")
    assert complaints("eu-readelf", "--all", "--numeric-addresses", "--debug-dump", path) == (0, "")
    assert other_tool("eu-elflint", "--gnu-ld", path) == "No errors\n"


def symbols(path):
    """Each function's address, size and name."""
    table = other_tool("llvm-readelf", "--symbols", path)
    rows = re.findall(r"^ *\d+: (\w+) +(\w+) FUNC +LOCAL +DEFAULT +\d+ (.*)", table, re.M)
    return [(int(address, 16), int(size, 0), name) for address, size, name in rows]


def scope(path, function):
    """What gdb knows of each of a function's variables."""
    listed = other_tool("gdb", "-nx", "-batch", "-ex", f"info scope '{function}'", path)
    return dict(re.findall(r"Symbol (\w+) is (.*?)(?= Symbol |$)", " ".join(listed.split())))


@pytest.mark.parametrize("name", CORELIBS)
def test_readers_accept_corelib(name, tmp_path):
    assert_accepted(export(framework(name) / CORELIB, tmp_path))


@pytest.mark.parametrize("image, options", [
    ("pdb/Lines.dll", []),
    ("pdb/Demo.dll", ["--dwarf-version", "4"]),
    ("pdb-composite/Both.r2r.dll", []),
    ("hot-cold/Demo.dll", []),
    ("stripped/Lines.r2r.dll", []),
    ("net11/Eleven.dll", ["--dwarf-version", "4", "--dwarf64"]),
    ("win-x64/Demo.dll", ["--dwarf64"]),
    ("linux-arm64/Demo.dll", ["--relocatable"]),
    ("linux-arm/Demo.dll", ["--relocatable"]),
])
def test_readers_accept_other_forms(image, options, tmp_path):
    assert_accepted(export(SAMPLES / image, tmp_path, *options))


@pytest.mark.parametrize("name, assembly", [
    ("linux-x64-11.0.0", CORELIB),
    ("linux-arm64-11.0.0", CORELIB),
    ("win-x86-11.0.0", "System.Linq.dll"),
    ("linux-arm-8.0.6", "System.Linq.dll"),
    ("linux-x64-3.1.32", "System.Linq.dll"),
])
def test_frame_rules_follow_the_stack_pointer(name, assembly, tmp_path):
    machine = stack_follower.MACHINES[name.split("-")[1]]
    companion = export(framework(name) / assembly, tmp_path, "--no-il-listing")
    code, rules = stack_follower.read_code(companion, machine), stack_follower.read_rules(companion, machine)
    assert {(start, end - start) for start, (end, _) in rules.items()} == {
        (address & ~1 if name.split("-")[1] == "arm" else address, size) for address, size, _ in symbols(companion)}
    checked, wrong = stack_follower.wrong_rules(machine, code, rules)
    assert wrong[:5] == []
    assert checked > sum(end - start for start, (end, _) in rules.items()) / 5

    checked, wrong = stack_follower.wrong_rules(machine, code[-200000:], stack_follower.without_epilog_rules(rules))
    assert len(wrong) > checked / 100


@pytest.mark.parametrize("name", ["linux-x64-10.0.12", "linux-x64-3.1.32", "win-x64-11.0.0"])
def test_layout_mirrors_the_image(name, tmp_path):
    image = framework(name) / "System.Linq.dll"
    companion = export(image, tmp_path)
    sections = {name: [int(field, 16) for field in fields.split()] for name, fields in
                re.findall(r"\] (\.\S+) +PROGBITS +(\w+ \w+ \w+)", other_tool("readelf", "-SW", companion))}
    address, offset, size = sections[".text"]
    assert companion.read_bytes()[offset:offset + size] == image.read_bytes()[offset:offset + size]
    method = document("dump", image, "--raw", "Enumerable.Range")["methods"][0]
    code = bytes.fromhex(method["functions"][0]["raw"])
    assert companion.read_bytes().startswith(code, method["rva"] - address + offset)

    frames = other_tool("eu-readelf", "--numeric-addresses", "--debug-dump=frames", companion)
    table = [(int(start, 16), int(entry, 16))
             for start, entry in re.findall(r"\(offset: +(\w+)\) -> \w+ fde=\[ *(\w+)\]", frames)]
    entries = re.findall(r"^(\w+) \w+ \w+ FDE cie=\w+ pc=(\w+)", other_tool("readelf", "-wf", companion), re.M)
    shift = sections[".eh_frame_hdr"][0] - sections[".eh_frame_hdr"][1]
    assert [((start + shift) % 2**32, entry) for start, entry in table] == sorted(
        (int(start, 16), int(entry, 16)) for entry, start in entries)


def test_variables_have_types_and_places(tmp_path):
    companion = export(WITH_PDB, tmp_path)
    many = scope(companion, "Demo.Flow.ManyArguments(int, int, int, int, int, int, int, string)")
    for name, register in zip("abcdef", ["rdi", "rsi", "rdx", "rcx", "r8", "r9"]):
        assert re.search(r"Range \S+ a variable in \$(\w+)", many[name])[1] == register
        assert many[name].endswith("length 4.")
    assert "DW_OP_fbreg 0" in many["g"] and "DW_OP_fbreg 8" in many["last"]
    assert "$xmm1" in scope(companion, "Demo.Flow.Scale(double, double)")["factor"]
    assert list(scope(companion, "Demo.Bag.Count(string)"))[:4] == ["this", "label", "wanted", "count"]

    entries = other_tool("llvm-dwarfdump", companion)
    types = re.findall(r'DW_AT_name\t\("(\w+)"\)\n\s+DW_AT_type\t\(\w+ "(.*)"\)', entries)
    assert {("total", "long"), ("values", "int[] *"), ("byRef", "int *"), ("result", "string **"),
            ("pointer", "byte **"), ("factor", "double"), ("this", "Demo.Bag *"), ("maybe", "int?")} <= set(types)


@pytest.mark.parametrize("name, first_on_stack, offset", [
    ("linux-arm64-11.0.0", "h", 0), ("win-x64-11.0.0", "d", 32), ("win-x86-11.0.0", "k", 0)])
def test_stack_arguments_are_where_the_calling_convention_puts_them(name, first_on_stack, offset, tmp_path):
    companion = export(framework(name) / CORELIB, tmp_path, "--no-il-listing")
    constructor = "System.Guid..ctor(int, short, short" + ", byte" * 8 + ")"
    entry = other_tool("llvm-dwarfdump", "--show-children", f"--name={constructor}", companion)
    assert int(re.search(rf'"{first_on_stack}".*?\): (?:DW_OP_fbreg (\S+\d))?', entry, re.S)[1]) == offset


@pytest.mark.parametrize("image, emulation", [("pdb/Demo.dll", "elf_x86_64"), ("win-x86/Demo.dll", "elf_i386")])
def test_ld_links_object_files(image, emulation, tmp_path):
    first = export(SAMPLES / image, tmp_path, "--relocatable", "--dwarf-version", "4", name="first.o")
    second = export(SAMPLES / image, tmp_path, "--relocatable", name="second.o")
    linked = tmp_path / "linked.so"
    assert complaints("ld", "-m", emulation, "-shared", "--eh-frame-hdr", first, second, "-o", linked) == (0, "")
    other_tool("llvm-dwarfdump", "--verify", linked)

    def lines(path):
        addresses = [hex(address + size // 2) for address, size, _ in symbols(path)]
        places = other_tool("llvm-symbolizer", "--basenames", "--obj", path, *addresses)
        return re.sub(r"\w+\.o:0:0", "??:0:0", places)

    assert lines(linked) == 2 * lines(export(SAMPLES / image, tmp_path))
    rules = stack_follower.read_rules(linked, stack_follower.X64)
    assert set(rules) == {address for address, _, _ in symbols(linked)}


@pytest.mark.parametrize("rid, options", [
    ("linux-x64", ["--hot-cold-splitting"]), ("osx-arm64", []), ("win-x86", [])])
def test_perf_map_agrees_with_crossgen2(rid, options, tmp_path):
    crossgen2("--perfmap", "--perfmap-format-version", 1, "--out", tmp_path / "Demo.dll", *options,
              SAMPLES / "il/Demo.dll", rid=rid)
    theirs = (tmp_path / "Demo.ni.r2rmap").read_text().splitlines()
    ours = export(tmp_path / "Demo.dll", tmp_path, "--as", "r2rmap").read_text().splitlines()
    assert ours[:5] == theirs[:5]
    assert len(ours) > 40

    ours, theirs = ({int(line[:8], 16): line.split(" ", 2)[1:] for line in lines[5:]} for lines in (ours, theirs))
    # crossgen2 leaves cold code out, and on Arm64 counts the data after a method as part of it.
    functions = [each for method in document("dump", tmp_path / "Demo.dll")["methods"] for each in method["functions"]]
    cold = ours.keys() - theirs.keys()
    assert cold <= {each["rva"] for each in functions if each["kind"] != "main"} and bool(cold) == bool(options)
    for rva, (_, name) in theirs.items():
        assert "." + re.search(r"::(<?[^(<]+)", name)[1] in ours[rva][1]
    longer = {name for rva, (size, name) in theirs.items() if size != ours[rva][0]}
    assert longer == ({"System.Int32 Demo.Flow::Switch(System.Int32, System.Int32)"} if "arm64" in rid else set())


def test_output_is_the_same_for_any_jobs_and_place(tmp_path):
    image = framework("linux-x64-11.0.0") / "System.Linq.dll"
    (tmp_path / "other").mkdir()
    one = export(image, tmp_path, "--jobs", 1)
    many = export(shutil.copy(image, tmp_path / "other"), tmp_path / "other", "--jobs", 5, name="x")
    assert one.read_bytes() == many.read_bytes()
    assert (tmp_path / "System.Linq.dll.il").read_bytes() == (tmp_path / "other/System.Linq.dll.il").read_bytes()

    def build_id(path):
        return re.search(r"Build ID: (\w{40})\n", other_tool("readelf", "--notes", path))[1]

    assert build_id(export(image, tmp_path, "--dwarf-version", 4, name="four")) == build_id(one)
    assert build_id(export(DEMO, tmp_path, name="demo")) != build_id(one)


def test_a_folder_becomes_a_folder(tmp_path):
    for name in ("pdb-composite", "linux-x64", "il"):
        shutil.copytree(SAMPLES / name, tmp_path / "app" / name)
    for _ in range(2):
        run("export", tmp_path / "app", "-o", tmp_path / "app/symbols")
    run("export", tmp_path / "app/linux-x64", "--as", "r2rmap", "-o", tmp_path / "app/symbols")
    made = tmp_path / "app/symbols"
    assert sorted(str(path.relative_to(made)) for path in made.rglob("*") if path.is_file()) == [
        "Demo.ni.r2rmap", "linux-x64/Demo.dll.debug", "linux-x64/Demo.dll.il", "pdb-composite/Both.r2r.dll.debug"]
    assert "no ReadyToRun image" in run("export", tmp_path / "app/il", "-o", tmp_path / "none", status=2).stderr
    assert "would be written twice" in run("export", DEMO, WITH_PDB, "-o", tmp_path / "both", status=2).stderr


def test_nothing_is_lost(tmp_path):
    folder = shutil.copytree(SAMPLES / "pdb-composite", tmp_path / "app")
    (folder / "link").symlink_to("Demo.dll")
    (folder / "old").write_text("kept")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for name in ("Demo.dll", "link", "Both.r2r.dll", "Demo.pdb", "Lines.dll"):
        assert "will not be overwritten" in run("export", folder / "Demo.dll", "-o", folder / name, status=2).stderr
    run("export", SAMPLES / "il/Demo.dll", "-o", folder / "old", status=2)
    run("export", SAMPLES / "linux-arm/Demo.dll", "--relocatable", "--dwarf64", "-o", folder / "old", status=2)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_damaged_method_spoils_only_itself(tmp_path):
    method = document("dump", DEMO, "--raw", "Bag.Count")["methods"][0]
    record = bytes.fromhex(method["functions"][0]["unwind"]["raw"])
    (tmp_path / "Demo.dll").write_bytes(DEMO.read_bytes().replace(record, b"\xff" + record[1:], 1))
    assert "unwind info" in run("export", tmp_path / "Demo.dll", "-o", tmp_path / "damaged", status=2).stderr
    assert_accepted(tmp_path / "damaged")
    assert symbols(tmp_path / "damaged") == symbols(export(DEMO, tmp_path))


def look_up(companion, addresses):
    """By addr2line and by llvm-symbolizer: each address's function, file name and line."""
    for tool in (["addr2line", "--functions", "--exe"],
                 ["llvm-symbolizer", "--output-style=GNU", "--no-demangle", "--obj"]):
        lines = other_tool(*tool, companion, input="".join(f"{each:#x}\n" for each in addresses)).split("\n")
        places = (place.rpartition(":") for place in lines[1::2])
        yield tool[0], [(name, file, int(line.replace("?", "0"))) for name, (file, _, line) in zip(lines[::2], places)]


def symbolize(image, addresses, *options):
    typed = "".join(f"{each:x}\n" for each in addresses)
    return document("symbolize", image, *options, input=typed.encode())["addresses"]


def code_addresses(companion):
    listed = symbols(companion)
    return range(min(address for address, _, _ in listed) & ~1, max(address + size for address, size, _ in listed))


def test_other_symbolizers_agree_on_random_addresses_of_corelib(tmp_path):
    image = framework("linux-x64-11.0.0") / CORELIB
    companion = export(image, tmp_path)
    addresses = sorted(random.Random(1).sample(code_addresses(companion), 100_000))
    ours = symbolize(image, addresses)
    listing, token = [None], None
    for line in (tmp_path / f"{CORELIB}.il").read_text().split("\n"):
        token = line[3:13] if line.startswith("//") else token
        listing.append((token, line.partition(":")[0]))
    listed_tokens = {token for token, _ in listing[1:]}
    with_variant = {each["token"] for each in document("methods", image)["methods"]
                    if each["name"].startswith("[async]")}
    for tool, answers in look_up(companion, addresses):
        with_lines = 0
        for expected, (name, file, line) in zip(ours, answers, strict=True):
            if expected["kind"] == "none":
                # binutils gives padding to the symbol before it, whatever that symbol's size.
                assert line == 0 and (name == "??" or tool == "addr2line")
                continue
            assert name == expected["name"]
            if line != 0:
                with_lines += 1
                assert file.endswith(f"./{CORELIB}.il") and listing[line][0] == expected["token"]
                assert expected["il"] != -1
                assert expected["il"] < 0 or listing[line][1] == f"IL_{expected['il']:04x}"
            elif expected.get("il", -1) >= 0:
                # The compiler made up the IL of P/Invokes, some intrinsics, stubs, and the thunks of async methods.
                assert expected["token"] not in listed_tokens - with_variant or name.startswith("[")
        assert with_lines > 80_000


@pytest.mark.parametrize("image", ["pdb/Demo.dll", "pdb/Lines.dll", "pdb-composite/Both.r2r.dll", "hot-cold/Demo.dll",
                                   "linux-arm64/Demo.dll", "linux-arm/Demo.dll", "win-x86/Demo.dll"])
def test_other_symbolizers_agree_on_every_line_from_a_pdb(image, tmp_path):
    pdb = ["--pdb", SAMPLES / "pdb"]
    companion = export(SAMPLES / image, tmp_path, *pdb)
    addresses = code_addresses(companion)
    ours = symbolize(SAMPLES / image, addresses, *pdb)
    assert sum(each.get("line", 0) > 0 for each in ours) > 400
    for _, answers in look_up(companion, addresses):
        for expected, (name, file, line) in zip(ours, answers, strict=True):
            assert line == expected.get("line", 0)
            assert line == 0 or file == expected["file"]
            assert expected["kind"] == "none" or name == expected["name"]
