"""`diff` as a gate: one verdict in every format, and no "unchanged" for what changed or was not checked."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from bundles import bundle
from harness import DEMO, ROOT, SAMPLES, crossgen2, csharp_compiler, document, framework, only_method, run, text
from pe import Pe

FORMATS = ["text", "json", "markdown", "html"]


def compared(*arguments, status):
    return document("diff", *arguments, status=status)


def by_name(methods):
    return {re.search(r"\.([^.(]+)\(", each["name"])[1]: each for each in methods}


def changed_lines(method):
    return [re.sub(" +", " ", line) for line in method["listing"] if line[0] != " "]


def folder_of(folder, *files):
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder)
    return folder


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    """Gated.cs before and after its edit: as IL, as an image and as a capture."""
    root = tmp_path_factory.mktemp("gated")

    def compile_il(name, symbols, *options):
        output = root / f"il-{symbols}/{name}.dll"
        output.parent.mkdir()
        csharp_compiler(f"-define:{symbols}", f"-out:{output}", *options, ROOT / "tests/programs/Gated.cs",
                        references="linux-x64-11.0.0")
        return output

    def precompile(output, il, part, *options):
        (root / output).parent.mkdir()
        crossgen2(il, "--reference", part, "--out", root / output, *options, version="11.0.0")
        return root / output

    def capture(name, il):
        options = {"framework": {"name": "Microsoft.NETCore.App", "version": "11.0.0"}}
        il.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
        run("jit", "-o", root / name, "--methods", "Gated.*", "--", "env", "DOTNET_TieredCompilation=0", "dotnet", il)
        return root / name

    part, new_part = (compile_il("Part", symbols, "-target:library") for symbols in ("PART", "PART,NEW"))
    il, new_il = (compile_il("Gated", symbols, f"-reference:{part}") for symbols in ("OLD", "NEW"))
    return SimpleNamespace(
        il=il, new_il=new_il, part=part, new_part=new_part,
        base=precompile("base/Gated.dll", il, part), new=precompile("new/Gated.dll", new_il, new_part),
        wide=precompile("wide/Gated.dll", il, part, "--instruction-set", "avx512"),
        composite=precompile("composite/All.r2r.dll", il, part, "--composite").parent,
        run=capture("run", il), rerun=capture("rerun", il), new_run=capture("new-run", new_il))


@pytest.fixture(scope="module")
def edit(gated):
    return compared(gated.base, gated.new, "--listings", "all", "-r", gated.part, status=1)


def test_prologs_count_alike_in_every_format():
    sides = [framework(f"win-x86-{version}") / "System.Collections.dll" for version in ("9.0.20", "10.0.12")]
    before, after = (sum(each["gc"]["prolog_size"] for each in document("dump", side, "--bare", "--gc")["methods"])
                     for side in sides)
    assert before != after
    for form in FORMATS:
        options = "--metric", "prolog-size", "--format", form, "--listings", 0
        run("diff", *sides, *options, f"--max-growth={after - before}")
        run("diff", *sides, *options, f"--max-growth={after - before - 1}", status=1)


def test_damage_in_a_table_counts_only_if_the_table_is_compared(tmp_path):
    (section,) = (each for each in document("info", DEMO)["files"][0]["sections"] if each["id"] == 105)
    image = Pe(DEMO)
    start = image.offset(section["rva"])
    image.data[start + section["size"] // 2:start + section["size"]] = b"\xff" * ((section["size"] + 1) // 2)
    damaged = image.save(tmp_path / "Demo.dll")
    for form in FORMATS:
        assert ("measures 0" in run("diff", DEMO, damaged, "--format", form).stderr) == (form in ("json", "html"))
        run("diff", DEMO, damaged, "--format", form, "--metric", "bounds", status=2)


def test_a_budget_in_bytes_is_only_for_a_metric_in_bytes():
    for typed in ("10kB", "10k", "10 bytes"):
        refusal = run("diff", DEMO, DEMO, "--metric", "instructions", "--max-growth", typed, status=2).stderr
        assert "counts instructions" in refusal
    for metric, typed in (("instructions", "10,000"), ("gc-size", "10kB")):
        assert compared(DEMO, DEMO, "--metric", metric, "--max-growth", typed, status=0)["budget"]["allowed"] == 10000


def test_exactly_what_was_edited_has_changed(edit):
    changed = by_name(edit["changed"])
    assert sorted(name for name, each in changed.items() if not each.get("il_only")) == [
        "First", "IsPet", "LongText", "OtherFunction", "OtherLibrary"]
    assert sorted(name for name, each in changed.items() if each.get("il_only")) == [
        "EditedIl", "LongTextInIl", "NeverCompiled"]
    assert all("Inserted" in each["name"] for each in edit["added"])
    assert (edit["removed"], edit["unchecked"], edit["unchanged_il_only"]) == ([], [], 1)


def test_a_listing_shows_what_instructions_do_not(edit):
    lines = {name: changed_lines(each) for name, each in by_name(edit["changed"]).items()}
    for name, before, after in (("OtherFunction", "getuid from libc", "getgid from libc"),
                                ("NeverCompiled", "getuid from libc", "getgid from libc"),
                                ("OtherLibrary", "OtherLibrary from libc", "OtherLibrary from libm")):
        assert [line.split(",")[0] for line in lines[name]] == [f"-; imports {before}", f"+; imports {after}"]
    layout = "; check layout of Reading: size 16, alignment 8"
    assert lines["First"] == [f"-{layout}, references 01", f"+{layout}, references 03"]
    assert lines["EditedIl"] == ["- ldc.i4.3", "+ ldc.i4.4"]
    for name in ("LongText", "LongTextInIl"):
        before, after = (line[1:].split("; contents ") for line in lines[name])
        assert before[0] == after[0] and before[1] != after[1]


def test_a_pattern_selects_methods_without_native_code(gated):
    assert compared(gated.base, gated.new, "Gated.SameIl", status=0)["unchanged_il_only"] == 1
    assert "\n+    ldc.i4.4\n" in text("diff", gated.base, gated.new, "EditedIl", status=1)
    assert [each["name"] for each in compared(gated.base, gated.new, "Pick<int>", status=1)["lost"]] == [
        "int Gated.Pick<int>(int[] values)"]


def test_a_method_that_lost_its_code_is_neither_removed_nor_a_saving(gated, edit):
    assert sorted(by_name(edit["lost"])) == ["Demoted", "Pick<__Canon>", "Pick<int>"] and edit["lost_assemblies"] == []
    totals = edit["totals"]
    assert totals["lost_size"] == sum(each["base_size"] for each in edit["lost"])
    assert by_name(edit["lost"])["Demoted"]["base_size"] == only_method("methods", gated.base, "Demoted")["size"]
    growth = totals["new_size"] + totals["lost_size"] - totals["base_size"]
    assert growth > 0
    run("diff", gated.base, gated.new, "-r", gated.part, "--max-growth", growth)
    run("diff", gated.base, gated.new, "-r", gated.part, "--max-growth", growth - 1, status=1)
    back = compared(gated.new, gated.base, "-r", gated.part, status=1)
    assert (sorted(by_name(back["gained"])), back["added"]) == (sorted(by_name(edit["lost"])), [])


@pytest.mark.parametrize("layout", ["file", "alone", "among others", "composite", "bundle"])
def test_an_assembly_that_lost_its_code_fails_any_budget(gated, tmp_path, layout):
    def bundled(name, file):
        (tmp_path / name).write_bytes(bundle([(b"Gated.dll", file.read_bytes(), 0)]))
        return tmp_path / name

    others = [DEMO] if layout == "among others" else []
    base, new = folder_of(tmp_path / "old", gated.base, *others), folder_of(tmp_path / "new", gated.il, *others)
    base, new = {"file": (gated.base, gated.il), "composite": (gated.composite, new),
                 "bundle": (bundled("a", gated.base), bundled("b", gated.il))}.get(layout, (base, new))
    arguments = "-r", gated.part, "--max-growth", "1000%"
    result = compared(base, new, *arguments, status=1)
    count = len(document("methods", gated.composite / "Gated.dll" if layout == "composite" else gated.base)["methods"])
    assert [each["name"] for each in result["lost_assemblies"]] == ["Gated"] and result["budget"]["exceeded"]
    assert (len(result["lost"]), result["removed"], result["added"], result["other_files"]) == (count, [], [], [])
    assert {each["name"]: each["status"] for each in result["files"]} == (
        {"Demo.dll": "unchanged", "Gated.dll": "lost"} if others else {})
    for form in ("text", "markdown"):
        report = run("diff", base, new, *arguments, "--format", form, status=1)
        assert "1 assembly is no longer precompiled" in report.stderr
        assert "Assemblies no longer precompiled" in report.stdout and "improvements" not in report.stdout
    assert len(compared(new, base, *arguments[:2], status=1)["gained"]) == count


def test_files_without_native_code_are_counted(gated, tmp_path):
    base = folder_of(tmp_path / "old", DEMO, gated.part, gated.il, SAMPLES / "il/Shop.dll")
    new = folder_of(tmp_path / "new", DEMO, gated.part, gated.il, SAMPLES / "il/Shop.dll")
    for folder, contents in ((base, "one"), (new, "two")):
        (folder / "settings.json").write_text(contents)
    assert "Other files: 1 changed, 0 added, 0 removed, 0 unchanged." in text("diff", base, new)
    shutil.copy(gated.new_part, new)
    shutil.copy(SAMPLES / "il/Stock.dll", new)
    (new / "Shop.dll").unlink()
    result = compared(base, new, status=1)
    assert [(each["name"], each["kind"], each["status"]) for each in result["other_files"]] == [
        ("Part.dll", "il", "changed"), ("Shop.dll", "il", "removed"), ("Stock.dll", "il", "added"),
        ("settings.json", "other", "changed")]
    assert result["other_files_unchanged"] == 1
    for form in ("text", "markdown"):
        report = text("diff", base, new, "--max-growth", 0, "--format", form)
        assert "IL-only assemblies: 1 changed, 1 added, 1 removed, 1 unchanged." in report
        assert "Shop.dll (removed)" in report


def test_the_conditions_of_an_image_are_compared(gated):
    sides = gated.base, gated.wide, "Gated.Leaf"
    result = compared(*sides, status=1)
    (conditions,) = result["image_conditions"]
    assert result["changed"] == [] and [conditions["removed"], conditions["added"]] == [
        [each["text"] for each in document("methods", image, "--conditional")["image_conditions"]
         if each["kind"] == "instruction-sets"] for image in sides[:2]]
    for form in ("text", "markdown"):
        assert "now: " + conditions["added"][0] in text("diff", *sides, "--format", form, status=1)


def test_markdown_fits_a_comment_for_any_top():
    sides = [framework(f"linux-x64-{version}") / "System.Linq.dll" for version in ("10.0.12", "11.0.0")]
    for options in (["--top", "all", "--metric", "all"], ["--top", 200, "--listings", 50]):
        comment = text("diff", *sides, *options, "--format", "markdown", status=1)
        assert 50000 < len(comment) < 65536 and comment.count("<details") == comment.count("</details>")
        assert all(f"<summary>{title} (" in comment for title in ("Methods added", "Methods newly precompiled"))


def test_unnamed_addresses_in_a_capture_are_neither_changes_nor_checked(gated):
    constants = [re.findall(r"dq +(\w+)", text("disasm", each, "Addresses")) for each in (gated.run, gated.rerun)]
    assert len(constants[0]) == 2 and constants[0] != constants[1]
    result = compared(gated.run, gated.rerun, status=0)
    assert list(by_name(result["unchecked"])) == ["Addresses"] and result["unchanged"] == 4

    # An address that has a name is compared by that.
    (changed,) = compared(gated.run, gated.new_run, status=1)["changed"]
    assert changed_lines(changed) == ["- mov rax, #addr ; typeof(Cat)", "+ mov rax, #addr ; typeof(Dog)"]
    assert "1 not fully checked, 3 unchanged" in text("diff", gated.run, gated.new_run, status=1)


@pytest.mark.parametrize("spelling, outcome, shown", [
    ("Gated.Leaf(int)", "unchanged", None), ("Gated.Leaf(Gated.Hue)", "unchecked", None), ("", "unchecked", None),
    ("Gated.Twig(int)", "changed", "Gated.Twig(int)"), ("Gated:Leaf(long):int", "changed", "Gated.Leaf(long)")])
def test_two_spellings_of_a_callee_are_no_change(gated, tmp_path, spelling, outcome, shown):
    def record(name):
        return bytes([2, len(name)]) + name.encode()

    stored = gated.run.read_bytes()
    assert stored.count(record("Gated.Leaf(int)")) == 1
    for name, callee in (("by-the-jit", "Gated:Leaf(int):int"), ("respelled", spelling)):
        (tmp_path / name).write_bytes(stored.replace(record("Gated.Leaf(int)"), record(callee)))
    result = compared(tmp_path / "by-the-jit", tmp_path / "respelled", "Caller", status=int(outcome == "changed"))
    if outcome == "unchanged":
        assert (result["unchanged"], result["unchecked"]) == (1, [])
        return
    (method,) = result[outcome]
    if outcome == "changed":
        assert changed_lines(method) == ["- call [Gated.Leaf(int)]", f"+ call [{shown}]"]


def test_the_page_shows_each_kind_of_change(chromium, gated, tmp_path):
    def open_page(*sides):
        run("diff", *sides, "-r", gated.part, "--format", "html", "-o", tmp_path / "diff.html", status=None)
        chromium.open(tmp_path / "diff.html")

    base = folder_of(tmp_path / "old", gated.base, DEMO, gated.part)
    open_page(base, folder_of(tmp_path / "new", gated.new_il, DEMO, gated.new_part), "--max-growth", "5%")
    assert chromium.texts("#files .name") == ["Gated.dll: Gated"] and "no budget" in chromium.find("p.over").text
    assert "no longer precompiled" in chromium.texts("#methods .owner")[0] and chromium.find_all("#methods .down") == []
    chromium.screenshot("diff-lost")
    chromium.choose("#files-ranking", "IL-only assemblies")
    assert chromium.texts("#files .name") == ["Part.dll (changed)"]
    chromium.search("EditedIl\n")
    assert "IL only" in chromium.texts("#methods .owner")[0]
    assert [each.strip() for each in chromium.texts(".sides .added")] == ["ldc.i4.4"]
    open_page(gated.base, gated.wide)
    assert any("now: check instruction sets" in each for each in chromium.texts("#files .name"))
    open_page(gated.run, gated.new_run)
    assert "1 not fully checked, 3 unchanged" in chromium.find("#summary").text
