"""`diff`, on programs that are compiled again after an edit, on releases of the framework, and on patched images."""

import difflib
import json
import re
import shutil
from functools import cache
from html.parser import HTMLParser

import pytest

from bundles import bundle
from harness import (CORELIB, DEMO, ROOT, SAMPLES, cached, crossgen2, csharp_compiler, document, framework, only_method,
                     other_tool, run, text, unavailable)
from pe import Pe
from runtimes import make_host

TARGETS = {"linux-x64": "11.0.0", "linux-arm64": "11.0.0", "win-x86": "11.0.0", "linux-arm": "8.0.31"}
CLAMP = "int Edited.Clamp(int value)"
HOSTILE = "<b>`|@x\\|</code>"


def compared(*arguments, status=None):
    return document("diff", *arguments, status=status)


def names(result, kind="changed"):
    return sorted(method["name"] for method in result[kind])


def changed_lines(method):
    return [re.sub(" +", " ", line) for line in method["listing"] if line[0] != " "]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Edited.cs with those symbols, as an image for a target or else as a capture."""
    root = tmp_path_factory.mktemp("edited")
    host = cache(lambda release: make_host(root / f"dotnet{release}", release))

    @cache
    def il(symbols):
        program = root / f"il-{symbols}/Edited.dll"
        program.parent.mkdir(exist_ok=True)
        csharp_compiler(f"-define:{symbols}", f"-out:{program}", ROOT / "tests/programs/Edited.cs",
                        references="linux-x64-8.0.31")
        return program

    @cache
    def built(symbols, target):
        output = root / f"{target}-{symbols}/Edited.dll"
        output.parent.mkdir(exist_ok=True)
        if target in TARGETS:
            crossgen2(il(symbols), "--out", output, rid=target, version=TARGETS[target])
            return output
        options = {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}, "rollForward": "Major"}
        il(symbols).with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
        run("jit", "-o", output.with_suffix(".capture"), "--", "env", "DOTNET_TieredCompilation=0",
            host(10 if target == "capture10" else 11), il(symbols))
        return output.with_suffix(".capture")

    return lambda symbols, target="linux-x64": built(symbols, target)


@pytest.mark.parametrize("target", TARGETS)
def test_an_edit_to_one_method_shows_exactly_that_method(build, target):
    result = compared(build("BASE", target), build("EDIT", target), "--gc", "--unwind", "--debug-info", status=1)
    assert (names(result), result["added"], result["removed"]) == ([CLAMP], [], [])
    (method,) = compared(build("BASE", target), build("EDIT", target))["changed"]
    assert [method["base_size"], method["new_size"]] == [
        only_method("methods", build(each, target), "Clamp")["size"] for each in ("BASE", "EDIT")]
    assert any(line[0] == "+" and "get_TickCount" in line for line in method["listing"])
    # The new branch does not renumber the old ones.
    assert not any(re.match(r"-.*\bL\d", line) for line in method["listing"])


@pytest.mark.parametrize("target", TARGETS)
def test_new_members_renumber_much_and_change_nothing(build, target):
    base, shifted = build("BASE", target), build("SHIFT", target)
    before, after = ({each["name"] for each in document("methods", image)["methods"]} for image in (base, shifted))
    assert len(before - after) >= 12
    for options in ([], ["--gc", "--unwind"]):
        result = compared(base, shifted, *options, status=1)
        assert (names(result), result["removed"], result["unchanged"]) == ([], [], len(before))
        assert all(re.search("Added|Inserted|AnonymousType0|long|DisplayClass0_0", name)
                   for name in names(result, "added"))


@pytest.mark.parametrize("target", TARGETS)
def test_changes_that_keep_the_size_show(build, target):
    result = compared(build("BASE", target), build("SUBTLE", target), status=1)
    lines = {re.search(r"(\w+)\(", each["name"])[1]: changed_lines(each) for each in result["changed"]}
    assert sorted(lines) == ["Catches", "Choose", "Greet", "Scale", "Swapped"]
    assert all(each["base_size"] == each["new_size"] for each in result["changed"]) and all(lines.values())
    assert lines["Catches"] == ["-; catch System.FormatException (EH#0)", "+; catch System.OverflowException (EH#0)"]
    assert '"<M>b__1_0"' in lines["Greet"][0] and '"<M>b__2_0"' in lines["Greet"][-1]
    assert all(re.fullmatch(r"[-+] (dd|\.long) L\d", line) for line in lines["Choose"])
    assert "now other code under this name" in str(lines["Swapped"])


def test_a_pattern_finds_the_counterpart_under_its_new_name_or_token(build):
    token = only_method("methods", build("BASE"), "<Spilled>b__*")["token"]
    result = compared(build("BASE"), build("SHIFT"), "<Spilled>b__3_0", status=0)
    assert (result["unchanged"], result["added"], result["removed"]) == (1, [], [])
    assert compared(build("BASE"), build("SHIFT"), token)["removed"] == []
    assert names(compared(build("BASE"), build("SUBTLE"), "Edited.Swapped")) == ["int Edited.Swapped(int[] values)"]
    assert "nearest: Edited.Clamp" in run("diff", build("BASE"), build("EDIT"), "Clmp", status=1).stderr


@pytest.mark.parametrize("capture", ["capture", "capture10"])
def test_two_runs_differ_only_in_what_was_edited(build, capture):
    base = build("BASE", capture)
    assert "FAIL_FAST" in text("disasm", base, "Guarded")
    assert ("STRCNS" in text("disasm", base, "Clamp")) == (capture == "capture10")
    shifted = compared(base, build("SHIFT", capture), "Edited", "--gc", "--unwind", status=0)
    # The helper's argument is only a token, where .NET 11 has the literal's own address.
    assert (shifted["unchanged"], names(shifted, "unchecked")) == ((3, [CLAMP]) if capture == "capture10" else (4, []))
    assert names(compared(base, build("EDIT", capture), "Edited")) == [CLAMP]


def test_a_lost_position_shows_only_with_debug_info(build):
    sides = build("SUBTLE", "capture"), build("BASE", "capture")
    run("diff", *sides, "Quiet")
    listing = text("diff", *sides, "Quiet", "--debug-info", status=1)
    assert "\n-; INLRT @ 0x005[E-]\n" in listing and "\n-; INL01 Edited.Nothing() <- INLRT @ 0x000[E-]\n" in listing
    assert "\n+; IL_0000\n" in text("diff", *sides, "Quiet", "--debug-info", "--offsets", "il", status=1)


def test_an_image_compares_with_a_capture_whatever_the_notation(build):
    result = compared(build("BASE"), build("BASE", "capture"), "--listings", "all", status=1)
    assert result["added"] == [] and "double Edited.Scale(double length)" in names(result, "removed")
    assert "int Edited.Quiet(int value)" not in names(result) + names(result, "removed")
    # The capture stores its calls as `Edited:Quiet(int):int`.
    assert "void Edited.Main()" not in names(result) + names(result, "removed")
    (clamp,) = (each for each in result["changed"] if each["name"] == CLAMP)
    assert (clamp["base_tier"], clamp["tier"]) == ("", "FullOpts")
    assert "     call  [System.ArgumentException..ctor(string)]" in clamp["listing"]


def test_a_single_file_app_stands_against_the_whole_folder(tmp_path):
    (tmp_path / "folder").mkdir()
    shutil.copy(DEMO, tmp_path / "folder")
    (tmp_path / "folder/Demo").write_bytes(b"the host")
    (tmp_path / "Demo").write_bytes(bundle([(b"Demo.dll", DEMO.read_bytes(), 0)]))
    assert compared(tmp_path / "folder", tmp_path / "Demo", status=0)["unchanged"] == 48


def with_code(path, *replacements):
    """Demo.dll with instructions of Bag.Count replaced."""
    image, method = Pe(DEMO), only_method("methods", DEMO, "Bag.Count")
    where = slice(image.offset(method["rva"]), image.offset(method["rva"]) + method["size"])
    for old, new in replacements:
        assert len(old) == len(new) and bytes.fromhex(old) in image.data[where]
        image.data[where] = image.data[where].replace(bytes.fromhex(old), bytes.fromhex(new))
    return image.save(path)


def renamed(image, name):
    """Gives ManyArguments that name, which may run into the next one."""
    return image.put(f"{len(name) + 1}s", image.data.index(b"ManyArguments\0"), name.encode())


def test_another_encoding_shows_and_padding_does_not(tmp_path):
    (method,) = compared(DEMO, with_code(tmp_path / "encoded", ("488bdf", "4889fb")), status=1)["changed"]
    assert changed_lines(method) == ["- mov rbx, rdi ; encoded as 488bdf", "+ mov rbx, rdi ; encoded as 4889fb"]
    early = with_code(tmp_path / "early", ("488bdf488bfe", "0f1f00488bfe"))
    late = with_code(tmp_path / "late", ("488bdf488bfe", "488bfe669090"))
    for options in ([], ["--unwind"]):
        run("diff", early, late, *options)
    assert changed_lines(compared(DEMO, early)["changed"][0]) == ["- mov rbx, rdi"]


@pytest.mark.parametrize("option, table, line", [("--unwind", "unwind", "UWOP_PUSH_NONVOL"), ("--gc", "gc", "gcrRegs")])
def test_a_table_is_compared_only_when_asked(tmp_path, option, table, line):
    method = only_method("dump", DEMO, "Bag.Count", "--raw")
    unwind = method["functions"][0]["unwind"]
    image = Pe(DEMO)
    start = image.offset(unwind["rva"])
    # The register of the second unwind code, or the last bits of the GC info.
    at = start + 7 if table == "unwind" else start + len(unwind["raw"]) // 2 + method["gc"]["size"] - 2
    image.data[at] ^= 0x5f if table == "gc" else 0x50
    patched = image.save(tmp_path / "Demo.dll")
    run("diff", DEMO, patched)
    assert line in str(changed_lines(compared(DEMO, patched, "Bag.Count", option, status=1)["changed"][0]))


@pytest.mark.parametrize("before, after, is_same", [
    ("_Lambda$__3-0", "_Lambda$__12-1", True), ("VB$StateMachine_3", "VB$StateMachine_4", True),
    ("clo@12-3", "clo@140", True), ("<0>__Parse", "<1>__Parse", True),
    ("<>y__InlineArray3", "<>y__InlineArray4", False), ("<A>g__F1|0_0", "<A>g__F2|0_0", False),
    ("Sha1", "Sha2", False)])
def test_only_generated_numbers_are_ignored(tmp_path, before, after, is_same):
    sides = [renamed(Pe(DEMO), name).save(tmp_path / side) for side, name in (("old", before), ("new", after))]
    assert before in text("methods", sides[0])
    assert (compared(*sides)["added"] == []) == is_same


def major_releases(name, target="linux-x64"):
    return [framework(f"{target}-{version}") / name for version in ("9.0.20", "10.0.12")]


def test_a_string_that_old_compilers_load_by_token_is_compared_as_text():
    sides = [framework(f"linux-arm64-{version}") / CORELIB for version in ("3.1.32", "5.0.17")]
    (method,) = compared(*sides, "Hashtable.Synchronized")["changed"]
    assert '     mov   w0, "table"' in method["listing"]


def test_patch_releases_differ_in_their_version():
    previous = cached(f"nuget/microsoft.netcore.app.runtime.linux-x64/10.0.11/runtimes/*/lib/*/{CORELIB}")
    result = compared(previous, framework("linux-x64-10.0.12") / CORELIB, status=1)
    assert [changed_lines(each) for each in result["changed"]] == [
        ["- mov ecx, 0xb", "+ mov ecx, 0xc"], ['- mov rax, [".NET 10.0.11"]', '+ mov rax, [".NET 10.0.12"]']]
    assert (result["added"], result["removed"]) == ([], []) and result["unchanged"] > 48000


@pytest.mark.parametrize("target", ["linux-x64", "linux-arm64", "win-x86"])
def test_listings_and_metrics_agree_with_the_other_commands(target):
    sides = major_releases("System.Text.RegularExpressions.dll", target)
    result = compared(*sides, "--listings", "all", status=1)
    assert max(each["base_instructions"] for each in result["changed"]) > 1500
    for side, image, other_mark in zip(("base", "new"), sides, "+-"):
        dumped = document("dump", image, "--bare", "--bounds", "--variables", "--gc")["methods"]
        measures = [(each["size"], each["gc"]["size"], len(each["bounds"]), len(each["variables"])) for each in dumped]
        assert [result["totals"][f"{side}_{key}"] for key in ("size", "gc_size", "bounds", "variables")] == [
            sum(column) for column in zip(*measures)]
        listed = {each["name"]: each["instructions"] for each in document("disasm", image, "--bare")["methods"]}
        for method in (each for each in result["changed"] if each["base_size"]):
            expected = [each["text"].split()[0] for each in listed[method.get(f"{side}_name", method["name"])]
                        if each["text"][:3] != "nop"]
            shown = [line[1:].split()[0] for line in method["listing"] if line[0] != other_mark and line[1] == " "]
            assert shown[:len(expected)] == expected and len(expected) == method[f"{side}_instructions"]
    # What is said to have changed has a change to show, and no longer than Python's own.
    assert all(changed_lines(each) for each in result["changed"])
    largest = max(result["changed"], key=lambda each: len(each["listing"]))["listing"]
    olds, news = ([line[1:] for line in largest if line[0] != mark] for mark in "+-")
    kept = sum(block.size for block in difflib.SequenceMatcher(None, olds, news).get_matching_blocks())
    assert sum(line[0] == " " for line in largest) >= 0.9 * kept


def test_skipping_the_listing_finds_the_same_changes():
    sides = major_releases("System.Linq.dll", "linux-arm64")
    by_listing = compared(*sides, "--unwind")
    assert names(compared(*sides)) == names(by_listing) and by_listing["unchanged"] > 100
    assert text("diff", *sides, "*", "-j", 1, status=1) == text("diff", *sides, "*", "-j", 7, status=1)


def test_the_text_is_a_patch_that_patch_applies(build, tmp_path):
    (method,) = compared(build("BASE"), build("EDIT"), "--gc")["changed"]
    olds, news = ("".join(line[1:] + "\n" for line in method["listing"] if line[0] != mark) for mark in "+-")
    for context in (0, 2, "all"):
        (tmp_path / "listing").write_text(olds)
        unified = text("diff", build("BASE"), build("EDIT"), "--gc", "-U", context, status=1)
        assert "offset" not in other_tool("patch", "--fuzz=0", tmp_path / "listing", input=unified)
        assert (tmp_path / "listing").read_text() == news


def test_the_summary_ranks_each_metric():
    sides = major_releases("System.Linq.dll")
    summary = text("diff", *sides, "--metric", "all", "--top", 3, status=1)
    methods = compared(*sides, "--metric", "all")
    for key, label in (("size", "code size"), ("gc_size", "GC info size"), ("variables", "variable ranges")):
        deltas = sorted(each[f"new_{key}"] - each[f"base_{key}"] for each in methods["changed"])
        for kind, expected in (("regressions", deltas[:-4:-1]), ("improvements", deltas[:3])):
            rows = summary.split(f"Method {kind} in {label} (top 3 of ")[1].splitlines()[1:4]
            assert [int(row.split()[2]) for row in rows] == expected
    base, new, _, percent = summary.split("regressions in code size, by percentage")[1].splitlines()[1].split()[:4]
    most = max(each["new_size"] / each["base_size"] for each in methods["changed"] if each["base_size"])
    assert int(new) / int(base) == most and percent == f"+{100 * (most - 1):.2f}%"
    assert "\n---" not in summary


def test_folders_are_compared_file_by_file(build, tmp_path):
    for side, symbols, other in (("old", "BASE", "net11/Eleven.dll"), ("new", "EDIT", "pdb/Lines.dll")):
        shutil.copytree(SAMPLES / "composite", tmp_path / side / "app")
        for file in (build(symbols), SAMPLES / other, SAMPLES / "il/Demo.dll", SAMPLES / "src/Demo.cs"):
            shutil.copy(file, tmp_path / side)
    result = compared(tmp_path / "old", tmp_path / "new", status=1)
    assert {each["name"]: each["status"] for each in result["files"]} == {
        "Edited.dll": "changed", "Eleven.dll": "removed", "Lines.dll": "added", "app/Shop.r2r.dll": "unchanged"}
    assert [(each["file"], each["name"]) for each in result["changed"]] == [("Edited.dll", CLAMP)]
    assert sum(each["new_size"] for each in result["files"]) == result["totals"]["new_size"]
    assert re.search(r"File regressions in code size:\n.*%  Edited.dll\n",
                     text("diff", tmp_path / "old", tmp_path / "new", status=1))
    assert names(compared(build("BASE"), tmp_path / "new")) == [CLAMP]
    (tmp_path / "new/Lines.dll").write_bytes((SAMPLES / "pdb/Lines.dll").read_bytes()[:600])
    process = run("diff", tmp_path / "old", tmp_path / "new", status=2)
    assert "Lines.dll" in process.stderr and CLAMP in process.stdout
    assert "has no ReadyToRun image" in run("diff", SAMPLES / "src", tmp_path / "new", status=2).stderr


def test_a_composite_compares_with_its_assemblies_compiled_apart():
    composite = SAMPLES / "pdb-composite/Both.r2r.dll"
    result = compared(SAMPLES / "pdb", composite)
    assert result["removed"] == [] and result["unchanged"] > len(result["changed"])
    component = compared(SAMPLES / "pdb/Lines.dll", composite.with_name("Lines.dll"))
    assert component["removed"] == [] and not any("Demo" in name for name in names(component, "added"))


def test_a_budget_decides_the_exit_status(build):
    sides = build("BASE"), build("EDIT")
    totals = compared(*sides)["totals"]
    growth = totals["new_size"] - totals["base_size"]
    run("diff", *sides, "--max-growth", growth)
    assert f"over the budget of {growth - 1} bytes" in run("diff", *sides, "--max-growth", growth - 1, status=1).stderr
    percent = 100 * growth / totals["base_size"]
    run("diff", *sides, "--max-growth", f"{percent + 0.001:.4f}%")
    assert compared(*sides, "--max-growth", f"{percent - 0.001:.4f}%", status=1)["budget"]["exceeded"]
    run("diff", *sides, "Clamp", "--max-growth", "5%", status=1)
    run("diff", *reversed(sides), "--max-growth=-1")
    run("diff", *sides, "--max-growth", "0", "--metric", "prolog-size")


def test_a_budget_is_read_as_people_type_it():
    size = compared(DEMO, DEMO, status=0)["totals"]["base_size"]
    for allowed, spellings in {
            size * 25 // 1000: ["2.5%", "2,5 %", " +2.50\u00a0%\r\n", "2.5 Percent"], size // 200: [".5%", "0.500%"],
            4096: ["4096", "4,096", "4 096 bytes", "4'096B", "4.096", "4096.0", "4k", "4 KiB"], 0: ["0", "0%"],
            1500000: ["1.5MB", "1,5 mb", "1,500,000", "1500kB"], -10: ["-10", "\u221210"]}.items():
        assert {compared(DEMO, DEMO, f"--max-growth={each}")["budget"]["allowed"] for each in spellings} == {allowed}
    for typed, cause in {"": "such as 2%", "two": "such as 2%", "2%%": "such as 2%", "1e3": "such as 2%",
                         "0.02": "add %", "1,500kB": "two ways", "12,34,5": "thousands"}.items():
        assert cause in run("diff", DEMO, DEMO, "--max-growth", typed, status=2).stderr


@pytest.fixture
def hostile(tmp_path):
    """Two images in which a method with markup for a name has changed."""
    code = Pe(DEMO).offset(only_method("methods", DEMO, "ManyArguments")["rva"])
    base, new = renamed(Pe(DEMO), HOSTILE), renamed(Pe(DEMO), HOSTILE)
    new.data[code + 1] ^= 1
    return base.save(tmp_path / "a|`.dll"), new.save(tmp_path / "b.dll")


class Rendered(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append((self.tags[-1:], data))


def test_markdown_keeps_names_as_text_and_fits_a_comment(hostile):
    if shutil.which("cmark-gfm") is None:
        unavailable("cmark-gfm is not installed")
    markdown = text("diff", *hostile, "--format", "markdown", status=1)
    page = Rendered(other_tool("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", input=markdown))
    (name,) = (each for each in names(compared(*hostile)) if HOSTILE in each)
    assert page.texts.count((["code"], name)) == 2 and (["code"], str(hostile[0])) in page.texts
    assert "b" not in page.tags and page.tags.count("table") == 3 and page.tags.count("pre") == 1
    sides = major_releases("System.Linq.dll")
    comment = text("diff", *sides, "*", "--format", "markdown", status=1)
    assert 50000 < len(comment) < 65536 and "Listings left out" in comment


def test_the_page_keeps_names_as_text(browser, hostile, tmp_path):
    run("diff", *hostile, "--format", "html", "-o", tmp_path / "diff.html", status=1)
    browser.open(tmp_path / "diff.html")
    browser.search("@x\n")
    assert HOSTILE in browser.find("#name").text and browser.find_all("b") == []
    run("diff", DEMO, tmp_path / "absent", "--format", "html", "-o", tmp_path / "failed.html", status=2)
    assert not (tmp_path / "failed.html").exists()
