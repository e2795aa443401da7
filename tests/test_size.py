"""Where the bytes went, against the compiler's own map and the tables that `dump` decodes."""

import csv
import io
import re
import shutil
from collections import Counter

import pytest

from harness import DEMO, FRAMEWORKS, SAMPLES, compiled_imagesharp, crossgen2, document, framework, run, text
from pe import Pe

IL = SAMPLES / "il/Demo.dll"
CAPTURE = SAMPLES / "captures/Shelf-1.capture"

# The kinds of node in crossgen2's map that make up some of our parts.
NODES = {
    "il": "CopiedMethodILNode",
    "metadata": "CopiedMetadataBlobNode|Manifest.*",
    "debug": "DebugInfoTableNode",
    "exceptions": "EHInfoNode|ExceptionInfoLookupTableNode",
    "inlining": "InliningInfoNode",
    "imports": r"ImportSection.*|ArrayOfEmbedded.*|.*Signature|GCRefMapNode",
    "lookup": ".*EntryPointTableNode|TypesTableNode|.*(Generic|Type|Info)MapNode",
    "resources": "Win32ResourcesNode|CopiedManagedResourcesNode",
}


def parts_of(result):
    """They are checked to add up."""
    parts = {part["name"]: part["size"] for part in result["parts"]}
    assert sum(parts.values()) == result["file_size"]
    return parts


def assert_explained(path, *arguments):
    result = document("size", path, *arguments)
    assert result["file_size"] == path.stat().st_size
    assert parts_of(result)["unattributed"] < 0.005 * result["file_size"]
    return parts_of(result)


def named(parent):
    return {group["name"]: group for group in parent["groups"]}


def assert_adds_up(groups, total, key="size"):
    assert sum(group[key] for group in groups) == total
    for group in groups:
        if group["groups"]:
            assert_adds_up(group["groups"], group[key], key)


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(text("size", *arguments, "--format", "csv"))))


def assert_agrees_with_map(image):
    listed = re.findall(r"^ *(\d+) \|.*\| +\d+ \| (\S+)$", image.with_suffix(".map").read_text(), re.MULTILINE)

    def theirs(pattern):
        return sum(int(size) for size, node in listed if re.fullmatch(pattern, node))

    parts = assert_explained(image)
    assert {name: parts[name] for name in NODES} == {name: theirs(pattern) for name, pattern in NODES.items()}
    # These nodes count the fill within them. Arm's constants lie in their method's node.
    code, data = theirs("MethodWithGCInfo"), theirs("MethodReadOnlyDataNode")
    assert parts["code"] == code or data == 0
    for ours, node in [(parts["unwind"] + parts["gc"], theirs("RuntimeFunctions.*")),
                       (parts["constants"], code + data - parts["code"])]:
        assert 0.9 * node <= ours <= node


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_every_file_of_every_framework_is_explained(name):
    files = document("size", framework(name), "--jobs=1")["files"]
    assert {file["path"]: file["file_size"] for file in files} == {
        str(path): path.stat().st_size for path in framework(name).iterdir()}
    images = {file["path"] for file in document("info", framework(name))["files"] if file["kind"] == "r2r"}
    for file in files:
        parts = parts_of(file)
        assert parts["unattributed"] < 0.005 * file["file_size"], file["path"]
        assert file["path"] not in images or parts["other"] == 0 < parts["metadata"]


@pytest.mark.parametrize("rid, version", [("linux-x64", "8.0.31"), ("win-x86", "11.0.0"), ("linux-arm64", "11.0.0")])
def test_the_parts_are_those_of_the_compilers_map(rid, version, tmp_path):
    crossgen2(IL, "--map", "--out", tmp_path / "Demo.dll", rid=rid, version=version)
    assert_agrees_with_map(tmp_path / "Demo.dll")


@pytest.mark.parametrize("name", ["linux-x64-3.1.32", "linux-x64-11.0.0", "win-x86-10.0.12", "win-arm64-5.0.17",
                                  "linux-arm64-11.0.0"])
def test_scanning_for_constants_finds_all_that_decoding_every_method_does(name):
    image = framework(name) / "System.Private.CoreLib.dll"
    assert parts_of(document("size", image)) == parts_of(document("size", image, "--by", "part"))


def test_generics_explain_imagesharp():
    il, image = compiled_imagesharp()
    assert_agrees_with_map(image)

    result = document("size", image, "--by", "generic", "--base", il)
    assert_adds_up(result["groups"], result["file_size"])
    assert_adds_up(result["groups"], il.stat().st_size, "base_size")
    generics = [group for group in result["groups"] if not group["name"].startswith("[")]
    assert sum(group["growth"] for group in generics) > 0.8 * (result["file_size"] - result["base_file_size"])
    largest = generics[0]
    assert largest["name"].endswith(".ProjectiveTransformProcessor<TPixel>.ProjectiveOperation<TResampler>")
    theirs = re.findall(r"^\w+ \| 0x(\w+) \|.*\| \w+ProjectiveOperation_1(<.*>)__.*\(MethodWithGCInfo\)",
                        image.with_suffix(".map").read_text(), re.MULTILINE)
    assert (largest["code"], largest["methods"], largest["instances"]) == (
        sum(int(size, 16) for size, _ in theirs), len(theirs), len({arguments for _, arguments in theirs}))


def test_only_fill_is_padding_and_strange_bytes_are_unattributed(tmp_path):
    before = assert_explained(DEMO)
    first, second = document("methods", DEMO)["methods"][:2]
    pe = Pe(DEMO)
    pe.put("B", pe.offset(second["rva"]) - 1, 0x42)
    pe.data += bytes(100_001)
    after = parts_of(document("size", pe.save(tmp_path / "Demo.dll")))
    gap = second["rva"] - first["rva"] - first["size"]
    assert after["unattributed"] > 100_000 + gap
    assert {name for name in before if before[name] != after[name]} == {"padding", "unattributed"}
    assert parts_of(document("size", pe.put("B", pe.offset(second["rva"]) - 1, 0).save(tmp_path / "Demo.dll")))[
        "unattributed"] == after["unattributed"] - gap


@pytest.mark.parametrize("levels", ["assembly,namespace,type,method,part", "part,file,generic,method"])
def test_groups_add_up_for_every_kind_of_input(levels):
    paths = [*SAMPLES.glob("*/*.dll"), CAPTURE]
    result = document("size", *paths, "--by", levels)
    assert parts_of(result) == parts_of(document("size", *paths))
    assert result["file_size"] == sum(path.stat().st_size for path in paths)
    assert all(parts_of(file)["unattributed"] < 0.005 * file["file_size"] for file in result["files"])
    assert_adds_up(result["groups"], result["file_size"])
    assert_adds_up(result["groups"], parts_of(result)["code"], "code")
    assert_adds_up(document("size", *paths, "--by", levels, "--top", "2")["groups"], result["file_size"])
    by_part = Counter()
    for row in rows(*paths, "--by", levels):
        by_part[row["part"] or row["namespace"].strip("[]")] += int(row["size"])
    assert by_part == Counter(parts_of(result))


def test_a_shared_blob_is_split_evenly_and_output_is_the_same_for_any_number_of_threads():
    image = framework("linux-x64-11.0.0") / "System.Text.RegularExpressions.dll"
    assert text("size", image, "--by=generic,method", "--top=0", "-j1") == text(
        "size", image, "--by=generic,method", "--top=0", "-j3")
    groups = named(document("size", image, "--by", "method,part"))
    methods = document("dump", image, "--bare", "--gc", "--unwind")["methods"]
    users = Counter(method["functions"][0]["unwind"]["rva"] for method in methods)
    shares = []
    for method in methods:
        if plain := re.fullmatch(r"\w+ ([\w.]+\(\))", method["name"]):
            parts = named(groups[plain[1]])
            assert parts["code"]["size"] == method["size"]
            shares.append(users[method["functions"][0]["unwind"]["rva"]])
            assert abs(parts.get("gc", {"size": 0})["size"] - method["gc"]["size"] / shares[-1]) < 1
    assert len(shares) > 100 and max(shares) > 10


def test_methods_that_share_a_body_share_its_bytes():
    image = framework("linux-x64-5.0.17") / "System.Private.CoreLib.dll"
    methods = document("methods", image)["methods"]
    rva, count = Counter(method["rva"] for method in methods).most_common(1)[0]
    sharers = [method for method in methods if method["rva"] == rva]
    names = tuple(method["name"].split("(")[0].split()[-1] + "(" for method in sharers)
    shares = [int(row["code"]) for row in rows(image, "--by", "method") if row["method"].startswith(names)]
    assert count > 1 and sum(abs(share - sharers[0]["size"] / count) < 1 for share in shares) >= count


def test_levels_name_namespaces_types_and_instances():
    demo = named(named(named(document("size", DEMO, "--by", "assembly,namespace,type,method"))["Demo"])["Demo"])
    assert named(demo["Demo.Bag"])["Demo.Bag.Count(string)"]["code"] == 188
    assert any(re.fullmatch(r"Demo\.Pair<\w+, \w+>\.Nested<\w+>", name) for name in demo)
    shelf = named(document("size", SAMPLES / "composite", "--by", "generic"))["Stock.Shelf<T>"]
    assert set(named(shelf)) == {"Stock.Shelf<Shop.Coin>", "Stock.Shelf<__Canon>", "[il]"}
    assert shelf["instances"] == 2
    store = named(named(document("size", CAPTURE, "--by", "namespace,type,method"))["Store"])
    assert "Store.Shelf..ctor() [FullOpts]" in named(store["Store.Shelf"])
    assert sum(each["code"] for each in store.values()) == sum(
        method["size"] for method in document("methods", CAPTURE)["methods"])


def test_a_component_counts_its_own_file_and_says_where_its_code_is():
    process = run("size", SAMPLES / "composite/Shop.dll")
    assert "Shop.r2r.dll" in process.stderr and " code " not in process.stdout
    assert run("size", SAMPLES / "composite").stderr == ""
    assemblies = named(document("size", SAMPLES / "composite", "--by", "assembly"))
    methods = document("methods", SAMPLES / "composite/Stock.dll")["methods"]
    assert assemblies["Stock"]["code"] == sum(method["size"] for method in methods)


def test_a_base_shows_growth():
    # .NET 11's compiler would also merge equal IL bodies.
    image = SAMPLES / "net10/Demo.dll"
    result = document("size", image, "--base", IL, "--by", "method")
    growth = {part["name"]: part["growth"] for part in result["parts"]}
    assert sum(growth.values()) == image.stat().st_size - IL.stat().st_size
    assert (growth["il"], growth["code"]) == (0, parts_of(result)["code"])
    changes = [abs(group["growth"]) for group in result["groups"]]
    assert changes == sorted(changes, reverse=True)
    assert re.search(r"-2,\d+ +-100.0% +code", text("size", IL, "--base", DEMO))
    assert len(text("size", DEMO, "--base", DEMO, "--by", "method").splitlines()) == 3
    gone = named(document("size", SAMPLES / "bubble", "--base", SAMPLES / "il", "--by", "file"))["Demo.dll"]
    assert (gone["size"], gone["growth"]) == (0, -IL.stat().st_size)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", " @x", '-"a",b', "a;+b", "\tc\n"]
    for name in names:
        shutil.copy(DEMO, tmp_path / name)
    assert {row["file"] for row in rows(tmp_path, "--by", "file")} == {
        "'=1+1", " '@x", "'-\"a\",b", "a;'+b", "\\u0009c\\u000a"}


def test_levels_are_read_as_people_type_them():
    expected = text("size", DEMO, "--by", "namespace,type")
    for typed in (["--by", " Namespaces, TYPES,"], ["--by", "namespace/type"], ["--by=namespace", "--by", "type"]):
        assert text("size", DEMO, *typed) == expected
    for typed, message in [("typo", "not 'typo'"), (",", "not ','"), ("type,type", "type twice")]:
        assert message in run("size", DEMO, "--by", typed, status=2).stderr


def test_damage_is_reported_and_the_bytes_still_add_up(tmp_path):
    pe = Pe(DEMO)
    pe.put("II", pe.r2r_section(102), 1 << 30, 1 << 31)
    image = pe.save(tmp_path / "Demo.dll")
    (tmp_path / "Cut.dll").write_bytes(DEMO.read_bytes()[:9000])
    (tmp_path / "notes.txt").write_text("notes")
    result = document("size", tmp_path, "--by", "type", status=2)
    assert {each["message"].split(": ")[0] for each in result["diagnostics"]} == {str(image), str(tmp_path / "Cut.dll")}
    assert_adds_up(result["groups"], DEMO.stat().st_size + 9005)
    assert parts_of(result)["other"] == 5 and parts_of(result)["unattributed"] > 187


def test_nothing_is_written_without_an_input_or_its_base(tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    for arguments in ([tmp_path / "notes.txt"], [DEMO, "--base", tmp_path / "notes.txt"]):
        (message,) = run("size", *arguments, "-o", tmp_path / "out", status=2).stderr.splitlines()
        assert "notes.txt: is not an executable" in message
        assert not (tmp_path / "out").exists()
    run("size", tmp_path, "--by", "file", "--format", "csv", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text().splitlines()[1:] == ['"notes.txt",5,0,0']
