"""ReadyToRun for WebAssembly, against llvm-objdump, crossgen2's map and Node.js; and the SDK's Webcil."""

import json
import re
import shutil
import subprocess

import pytest

from harness import (ROOT, SAMPLES, build_oracle, cached, crossgen2, csharp_compiler, document, framework, only_method,
                     other_tool, run, text)
from test_size import assert_explained, parts_of

FILE_RVA = 0x40000000
FOR_WASM = ["--obj-format", "wasm", "--optimize", "--targetos", "browser", "--targetarch", "wasm"]


def compile_for_wasm(*arguments, check=True):
    compiler = cached("nuget/microsoft.netcore.app.crossgen2.linux-x64/11.0.0/tools/crossgen2")
    subprocess.run([compiler, *FOR_WASM, "--reference", framework("linux-x64-11.0.0") / "*.dll", *arguments],
                   capture_output=True, check=check)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wasm")
    csharp_compiler("-features:runtime-async=on", f"-out:{folder}/Awaits.dll", ROOT / "tests/programs/Awaits.cs",
                    references="linux-x64-11.0.0")
    csharp_compiler("-unsafe", f"-out:{folder}/Demo.dll", SAMPLES / "src/Demo.cs", references="linux-x64-11.0.0")
    shutil.copy(cached("nuget/system.io.hashing/11.0.0/lib/net11.0/*.dll"), folder / "Hashing.dll")
    for name in ["Awaits", "Demo", "Hashing"]:
        compile_for_wasm(folder / f"{name}.dll", "--out", folder / f"{name}.wasm")
    return folder


@pytest.fixture(params=["Awaits", "Demo", "Hashing"])
def image(folder, request):
    return folder / f"{request.param}.wasm"


def test_functions_and_instructions_are_those_of_llvm_objdump(image):
    listed = other_tool("llvm-objdump", "-d", image)
    symbols = {int(address, 16): name for address, name in re.findall(r"^(\w+) <(.*)>:$", listed, re.M)}
    theirs = {int(address, 16): (stored.replace(" ", ""), mnemonic)
              for address, stored, mnemonic in re.findall(r"^ *(\w+): (\w\w(?: \w\w)*) *\t(\S+)", listed, re.M)}
    methods = document("disasm", image)["methods"]
    for method in methods:
        name = method["name"].partition("(")[0]
        for _ in range(4):
            name = re.sub(r"<[^<>]*>", "", name)
        # The compiler spells other characters its own way.
        assert all(word in symbols[method["rva"] - FILE_RVA] for word in re.findall(r"[A-Za-z]+", name.split(".")[-1]))
        for line in method["instructions"]:
            if line["text"].startswith(".local"):
                assert line["rva"] - FILE_RVA in symbols
            else:
                assert (line["bytes"], line["text"].split()[0]) == theirs[line["rva"] - FILE_RVA]
    assert len(methods) > 15


def test_each_branch_goes_to_the_block_that_holds_it(image):
    """A branch's own operand is the depth, which is counted here from the text alone."""
    branches = 0
    for method in document("disasm", image)["methods"]:
        depth, labels, jumps = 0, {}, []
        for line in method["instructions"]:
            mnemonic, _, operand = line["text"].partition(" ")
            depth = 0 if mnemonic == ".local" else depth - (mnemonic == "end")
            labels |= {note["text"].rstrip(":"): (mnemonic, depth) for note in line.get("notes", [])
                       if note["kind"] == "label"}
            if mnemonic in ("br", "br_if"):
                jumps.append((operand, depth - 1 - bytes.fromhex(line["bytes"])[1]))
            depth += mnemonic in ("block", "loop", "if", "try_table")
        assert all(labels[label] in [("end", level), ("loop", level)] for label, level in jumps)
        branches += len(jumps)
    assert branches > 10


def test_node_accepts_the_module_and_exports_our_functions(image):
    script = "console.log(JSON.stringify(WebAssembly.Module.exports(new WebAssembly.Module(fs.readFileSync(0)))))"
    with open(image, "rb") as module:
        exported = {each["name"] for each in json.loads(other_tool("node", "-e", script, stdin=module))}
    functions = [function for method in document("dump", image)["methods"] for function in method["functions"]]
    assert sum(each["kind"] == "funclet" for each in functions) == sum("_funclet_" in name for name in exported)


def test_the_tables_agree_with_the_code_and_the_parts_add_up(image):
    result = document("verify", "--round-trip", image)
    assert result["findings"] == [] and result["summary"]["methods_with_il"] > 10
    assert all(each["same_bytes"] == each["blobs"] > 0 for each in result["round_trip"])
    assert assert_explained(image)["code"] == sum(method["size"] for method in document("methods", image)["methods"])


def test_sizes_are_those_of_the_compilers_map(folder, tmp_path):
    # crossgen2 11 fails once it has written the map's statistics.
    compile_for_wasm(folder / "Demo.dll", "--map", "--out", tmp_path / "Demo.wasm", check=False)
    nodes = {name: (int(size), int(count)) for size, count, name
             in re.findall(r"^ *(\d+) \|.*\| *(\d+) \| (\w+)$", (tmp_path / "Demo.map").read_text(), re.M)}
    parts = assert_explained(folder / "Demo.wasm")
    assert len(document("methods", folder / "Demo.wasm")["methods"]) == nodes["MethodWithGCInfo"][1]
    assert [parts["il"], parts["debug"], parts["resources"]] == [
        nodes[name][0] for name in ("CopiedMethodILNode", "DebugInfoTableNode", "Win32ResourcesNode")]


@pytest.mark.parametrize("form", ["elf", "r2rmap"])
def test_export_says_that_it_cannot(folder, form, tmp_path):
    refused = run("export", folder / "Demo.wasm", "--as", form, "-o", tmp_path / "out", status=2)
    assert "is for WebAssembly" in refused.stderr and list(tmp_path.iterdir()) == []


def test_a_listing_has_names_regions_and_lines(folder):
    listing = text("disasm", folder / "Demo.wasm", "Flow.Regions", "--source")
    marks = ["; try (EH#0)", "int.Parse(text)", "i32.load [System.Int32.Parse(string)]", "; end try (EH#0)",
             "; filter (EH#0)"]
    assert sorted(marks[2:], key=listing.index) == marks[2:] and listing.index(marks[0]) < listing.index(marks[2])
    assert listing.index(marks[1]) < listing.index(marks[2])
    native = only_method("dump", SAMPLES / "linux-x64/Demo.dll", "Flow.Regions")
    assert {clause["kind"] for clause in only_method("dump", folder / "Demo.wasm", "Flow.Regions")["eh"]} >= {
        clause["kind"] for clause in native["eh"]} - {"fault"}


def test_a_graph_has_loops_and_cases(folder):
    assert any(block["loop_head"] for block in only_method("cfg", folder / "Demo.wasm", "Bag.Count")["blocks"])
    graphs = document("cfg", folder / "Demo.wasm", "Demo.Flow")["methods"]
    edges = [edge for graph in graphs for edge in graph["edges"]]
    assert len({edge["cases"] for edge in edges if "cases" in edge}) >= 7


def test_diff_sees_an_edit_and_not_what_it_moved(folder, tmp_path):
    source = (SAMPLES / "src/Demo.cs").read_text()
    added = "public static double Added(long a, float b, string c) => a * b + c.IndexOf('x');\n"
    (tmp_path / "Demo.cs").write_text(source.replace("public int Count(", added + "public int Count("))
    csharp_compiler("-unsafe", f"-out:{tmp_path}/Demo.dll", tmp_path / "Demo.cs", references="linux-x64-11.0.0")
    compile_for_wasm(tmp_path / "Demo.dll", "--out", tmp_path / "Demo.wasm")
    result = document("diff", folder / "Demo.wasm", tmp_path / "Demo.wasm", status=1)
    assert ["Added" in each["name"] for each in result["added"]] == [True]
    assert result["changed"] == result["removed"] == [] and result["unchanged"] > 40


def test_a_composite_is_named_from_its_components(tmp_path):
    compile_for_wasm(SAMPLES / "il/Shop.dll", SAMPLES / "il/Stock.dll", "--composite", "--out", tmp_path / "All.wasm")
    assert "Stock.Prices.Singular()" in text("disasm", tmp_path / "Shop.wasm", "Till.Label")
    assert document("verify", tmp_path)["findings"] == []
    assert only_method("methods", tmp_path, "Shelf<Coin>.Swap", "--why")["root"] == "own-right"
    assert "no native frames" in run("export", tmp_path / "All.wasm", "-o", tmp_path / "out", status=2).stderr


def test_webcil_without_code_is_an_assembly_like_any_other(tmp_path):
    converter = cached("nuget/microsoft.net.sdk.webassembly.pack/11.0.0/tools/net/*.Webcil.dll")
    oracle, il = build_oracle("MakeWebcil", tmp_path), SAMPLES / "il/Demo.dll"
    crossgen2(il, "--out", tmp_path / "Native.dll")
    for name, wrapped in [("Demo.wasm", "true"), ("Demo.webcil", "false")]:
        other_tool("dotnet", oracle, converter, il, tmp_path / name, wrapped)
        assert document("info", tmp_path / name)["files"][0]["kind"] == "il"
        assert "PublishReadyToRun" in run("disasm", tmp_path / name, status=2).stderr
        parts, original = parts_of(document("size", tmp_path / name)), assert_explained(il)
        # The converter keeps the PE file's import table, entry stub and relocation, and nothing refers to them.
        assert parts["unattributed"] < 150
        assert [parts[each] for each in ("il", "metadata")] == [original[each] for each in ("il", "metadata")]
        gained = [document("diff", each, tmp_path / "Native.dll", status=1)["gained"] for each in (tmp_path / name, il)]
        assert len(gained[0]) == len(gained[1]) > 30
