"""Composites, version bubbles, split code, single-file bundles, and the files that only look like ours."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import (BUILD, DEMO, SAMPLES, build_oracle, cached, crossgen2, document, only_method,
                     other_tool, run, sdk_folder, text)
from pe import Pe
from test_size import assert_explained
from test_x64_oracles import assert_agrees_with_map

COMPOSITE = SAMPLES / "composite/Shop.r2r.dll"
SWAP = "Shop.Coin Stock.Shelf<Shop.Coin>.Swap(Shop.Coin item)"
BOTH_IL = [SAMPLES / "il/Shop.dll", SAMPLES / "il/Stock.dll"]


def names(*arguments, **options):
    return [method["name"] for method in document("methods", *arguments, **options)["methods"]]


def targets(image, pattern, *arguments, **options):
    methods = document("disasm", image, pattern, *arguments, **options)["methods"]
    return {each["target"] for method in methods for each in method["instructions"]}


def assert_tables_agree_with_code(*images):
    assert other_tool(BUILD / "check_images", *images).splitlines()[:-1] == []


def test_a_composite_opens_whole_or_by_any_component():
    shop, stock = (names(COMPOSITE.with_name(name)) for name in ("Shop.dll", "Stock.dll"))
    assert "string Shop.Till.Label(int amount)" in shop
    assert SWAP in stock
    assert sorted(names(COMPOSITE)) == sorted(shop + stock)


@pytest.mark.parametrize("image", [COMPOSITE, SAMPLES / "bubble/Shop.dll", SAMPLES / "cross-module/Shop.dll"])
def test_code_inlined_from_another_assembly_keeps_its_names(image):
    assert {'"crowns"', "Stock.Prices.Singular()"} <= targets(image, "Till.Label")
    assert "'&<PrivateImplementationDetails>." in str(targets(image, "Till.Count"))
    inlinings = [entry for section in document("dump", image, "--section", "inlining")["sections"]
                 for entry in section["entries"]]
    assert any(entry["inlinee"] == "Stock.Prices.Currency(int)" and "Shop.Till.Label(int)" in entry["inliners"]
               for entry in inlinings)
    assert_tables_agree_with_code(image)


def test_a_composite_without_one_component_gives_tokens_one_message_and_the_rest(tmp_path):
    for name in ("Shop.r2r.dll", "Shop.dll"):
        shutil.copy(COMPOSITE.with_name(name), tmp_path)
    process = run("disasm", tmp_path / "Shop.r2r.dll", status=2)
    (message,) = process.stderr.splitlines()
    assert "assembly Stock was not found" in message
    assert "; string Shop.Till.Label(int amount)" in process.stdout
    assert "; [Stock]0x06000004 " in process.stdout
    assert process.stdout.count("; Prolog") == text("disasm", COMPOSITE).count("; Prolog")
    assert text("disasm", tmp_path / "Shop.r2r.dll", "-r", SAMPLES / "il") == text("disasm", COMPOSITE)


def test_a_component_without_its_composite_names_it(tmp_path):
    component = shutil.copy(COMPOSITE.with_name("Shop.dll"), tmp_path)
    assert "Shop.r2r.dll" in run("disasm", component, status=2).stderr
    assert names(component, "-r", COMPOSITE.parent) == names(COMPOSITE.with_name("Shop.dll"))


def another_build_of_stock():
    (entry,) = document("dump", SAMPLES / "bubble/Shop.dll", "--section", "118")["sections"][0]["entries"]
    last_bytes = bytes.fromhex(entry["mvid"][-12:])
    return Pe(SAMPLES / "il/Stock.dll").replace(last_bytes, bytes(6))


def test_a_reference_of_another_build_is_never_used(tmp_path):
    image = shutil.copy(SAMPLES / "bubble/Shop.dll", tmp_path)
    another_build_of_stock().save(tmp_path / "STOCK.DLL")
    process = run("disasm", image, status=2)
    assert "STOCK.DLL: is another build" in process.stderr
    assert "Singular" not in process.stdout
    assert "Stock.Prices.Singular()" in targets(image, "Till.Label", "-r", SAMPLES / "il/Stock.dll")


def test_a_reference_is_found_in_an_installed_dotnet(tmp_path):
    image = shutil.copy(SAMPLES / "bubble/Shop.dll", tmp_path)
    for version in ("1.0.0", "2.0.0"):
        (tmp_path / "dotnet/shared/Some.App" / version).mkdir(parents=True)
    shutil.copy(SAMPLES / "il/Stock.dll", tmp_path / "dotnet/shared/Some.App/1.0.0")
    another_build_of_stock().save(tmp_path / "dotnet/shared/Some.App/2.0.0/Stock.dll")
    environment = os.environ | {"DOTNET_ROOT": str(tmp_path / "dotnet")}
    assert "Stock.Prices.Singular()" in targets(image, "Till.Label", env=environment)


def test_a_composite_with_embedded_il_needs_no_other_file(tmp_path):
    """The runtime reads this form but no released compiler writes it, so the components' metadata is put in here."""
    pe = Pe(COMPOSITE)
    last = pe.section_headers[-1]
    _, rva, _, start = pe.get("IIII", last + 8)
    for index, name in enumerate(["Shop.dll", "Stock.dll"]):
        component = Pe(COMPOSITE.with_name(name))
        cli = component.offset(component.directory(14)[0])
        metadata_rva, size = component.get("II", cli + 8)
        here = rva + len(pe.data) - start
        pe.put("II", pe.r2r_section(115) + 16 * index, here, 72)
        pe.data += component.data[cli:cli + 72] + component.data[component.offset(metadata_rva):][:size]
        pe.put("I", len(pe.data) - size - 72 + 8, here + 72)
    pe.put("I", last + 8, len(pe.data) - start).put("I", last + 16, len(pe.data) - start)
    # The sizes of constant arrays come from the components' own bytes, which this leaves out.
    assert text("disasm", pe.save(tmp_path / "Alone.dll"), "--no-data") == text("disasm", COMPOSITE, "--no-data")


@pytest.mark.parametrize("version", ["6.0.13", "11.0.0"])
@pytest.mark.parametrize("kind", ["composite", "bubble"])
def test_large_composites_and_bubbles_agree_with_the_compilers_map(version, kind, tmp_path):
    folder = cached("tools/.store/**/Microsoft.FileFormats.dll").parent
    inner, outer = (folder / name for name in ("Microsoft.FileFormats.dll", "Microsoft.SymbolStore.dll"))
    shutil.copy(inner, tmp_path)
    options = ["--composite", inner] if kind == "composite" else ["--inputbubble", "--inputbubbleref", inner]
    image = tmp_path / "Image.dll"
    crossgen2(outer, *options, "--reference", folder / "*.dll", "--map", "--out", image, version=version)
    assert_agrees_with_map(image, 200)
    assert_tables_agree_with_code(image)
    run("dump", image, "--section", "all")
    assert_explained(image)


def test_cold_code_belongs_to_its_method():
    image = SAMPLES / "hot-cold/Demo.dll"
    (method,) = (each for each in document("dump", image)["methods"]
                 if "cold" in [function["kind"] for function in each["functions"]])
    hot, cold = method["functions"][:2]
    assert cold["offset"] == hot["size"] < cold["rva"] - hot["rva"]
    assert cold["unwind"]["parent_rva"] == hot["rva"]
    assert method["size"] == method["gc"]["code_length"]
    listing = text("disasm", image, "--rva", f"{cold['rva']:x}")
    assert listing.startswith(f"; {method['name']} ")
    assert re.search(r"j\w+ +(L\d+)\n.*; cold of \d+ bytes\n.*\n\1:", listing, re.DOTALL)
    functions = only_method("dump", image, "Flow.Regions")["functions"]
    assert [each["kind"] for each in functions] == ["main"] + 4 * ["funclet"]
    assert_tables_agree_with_code(image)


def test_an_image_stripped_of_il_and_debug_info_still_lists(tmp_path):
    crossgen2(*BOTH_IL, "--composite", "--strip-il-bodies", "--strip-debug-info", "--strip-inlining-info", "--out",
              tmp_path / "Shop.r2r.dll", version="11.0.0")
    assert "StrippedDebugInfo" in document("info", tmp_path / "Shop.dll")["files"][0]["flags"]
    listing = text("disasm", tmp_path / "Shop.dll", "Till.Label")
    assert '"crowns"' in listing
    assert "IL_" not in listing


@pytest.mark.parametrize("rid, linker_name", [("osx-x64", "x86_64"), ("osx-arm64", "arm64")])
def test_a_macho_composite_reads_once_it_is_linked(rid, linker_name, tmp_path):
    crossgen2(*BOTH_IL, "--composite", "--obj-format", "macho", "--out", tmp_path / "Shop.r2r.o", version="11.0.0",
              rid=rid)
    assert "until it is linked" in run("disasm", tmp_path / "Shop.r2r.o", status=2).stderr
    library = tmp_path / "Shop.r2r.dylib"
    other_tool("lld", "-flavor", "darwin", "-dylib", "-arch", linker_name, "-platform_version", "macos", "12", "12",
               tmp_path / "Shop.r2r.o", "-o", library)
    listed = re.findall(r"^(\w+) \w _+S(?:hop|tock)_S", other_tool("llvm-nm", library), re.MULTILINE)
    symbols = {int(address, 16) for address in listed}
    result = document("methods", library)
    assert (result["image"]["os"], result["image"]["architecture"]) == tuple(rid.split("-"))
    assert {method["rva"] for method in result["methods"]} == symbols
    assert SWAP in names(tmp_path / "Stock.dll")
    assert {'"crowns"', "Stock.Prices.Singular()"} <= targets(library, "Till.Label")
    assert_tables_agree_with_code(library)
    assert assert_explained(library)["code"] == sum(method["size"] for method in result["methods"])


def test_native_aot_and_app_hosts_are_named():
    compiler = cached("nuget/microsoft.netcore.app.crossgen2.linux-x64/11.0.0/tools/crossgen2")
    paths = [compiler, *(host(rid) for rid in ("linux-x64", "win-x64", "osx-x64"))]
    assert [file["kind"] for file in document("info", *paths)["files"]] == ["nativeaot"] + 3 * ["apphost"]
    assert ".dll of the same name" in run("disasm", paths[-1], status=2).stderr


def host(rid):
    return cached(f"nuget/microsoft.netcore.app.host.{rid}/11.0.0/runtimes/{rid}/native/apphost*")


@pytest.fixture(scope="module")
def make_bundle(tmp_path_factory):
    bundler = build_oracle("MakeBundle", tmp_path_factory.mktemp("bundler"))
    sdk = sdk_folder()

    def make(files, rid="linux-x64", dotnet="6.0", packing="store"):
        system = {"linux": "LINUX", "win": "WINDOWS", "osx": "OSX"}[rid.split("-")[0]]
        return Path(other_tool("dotnet", bundler, sdk, host(rid), tmp_path_factory.mktemp("bundle"),
                               system, dotnet, packing, *files))
    return make


@pytest.mark.parametrize("rid", ["linux-x64", "win-x64", "osx-x64"])
@pytest.mark.parametrize("dotnet, packing, version", [("3.1", "store", 1), ("5.0", "store", 2), ("6.0", "store", 6),
                                                      ("6.0", "compress", 6)])
def test_a_member_of_a_bundle_reads_as_the_file_does(make_bundle, rid, dotnet, packing, version):
    image = SAMPLES / rid / "Demo.dll"
    bundle = make_bundle([image, SAMPLES / "il/Stock.dll"], rid, dotnet, packing)
    whole, demo, stock = document("info", bundle)["files"]
    assert (whole["kind"], whole["bundle_version"]) == ("bundle", version)
    assert [(each["member"], each["kind"]) for each in (demo, stock)] == [("Demo.dll", "r2r"), ("Stock.dll", "il")]
    assert (demo["compressed_size"] > 0) == (packing == "compress")
    assert text("disasm", bundle).replace(", in Demo.dll\n", "\n") == text("disasm", image)
    parts = assert_explained(bundle)
    assert parts["compressed"] == demo["compressed_size"] + stock["compressed_size"]
    assert parts["code"] == (assert_explained(image)["code"] if packing == "store" else 0)
    # The bundler takes the signature off a Mach-O host, and stretches its string table over the padding that follows.
    signature = re.search(r"SIGNATURE\n.*\n +dataoff (\d+)", other_tool("llvm-objdump", "--private-headers", host(rid)))
    end = int(signature[1]) if signature else host(rid).stat().st_size
    alignment = 64 if signature and packing != "compress" and dotnet != "3.1" else 1
    assert parts["host"] == end + -end % alignment
    assert text("size", bundle, "--member", "demo") == text("size", image)


def test_commands_take_all_members_or_the_chosen_ones(make_bundle):
    bundle = make_bundle([DEMO, *COMPOSITE.parent.iterdir()], packing="compress")
    for command in ("methods", "disasm", "dump"):
        members = [method["member"] for method in document(command, bundle, "Main")["methods"]]
        assert sorted(members) == ["Demo.dll", "Shop.r2r.dll"]
    assert document("verify", bundle)["summary"] == document("verify", DEMO, COMPOSITE)["summary"]
    assert [(method["member"], method["name"]) for method in document("methods", bundle, "--missing")["methods"]] == [
        (image.name, method["name"]) for image in (DEMO, COMPOSITE)
        for method in document("methods", image, "--missing")["methods"]]
    assert names(bundle, "--member", "stock") == names(COMPOSITE.with_name("Stock.dll"))
    assert "nearest: Shop.Till.Label\n" in run("methods", bundle, "Till.Lable", status=1).stderr
    assert "has no member Nothing" in run("methods", bundle, "--member", "Nothing", status=2).stderr


def test_a_bundle_compares_with_another_and_with_a_folder(make_bundle):
    bundle = make_bundle([DEMO, *COMPOSITE.parent.iterdir()], packing="compress")
    result = document("diff", COMPOSITE.parent, bundle, status=1)
    assert [(each["name"], each["status"]) for each in result["files"]] == [("Demo.dll", "added"),
                                                                            ("Shop.r2r.dll", "unchanged")]
    assert sorted(each["name"] for each in result["added"]) == sorted(names(DEMO) + names(DEMO, "--missing"))
    assert document("diff", bundle, make_bundle([DEMO]), "--member", "demo")["unchanged"] == len(names(DEMO))


def test_a_bundle_without_native_code_or_cut_short_says_so(make_bundle, tmp_path):
    assert "PublishReadyToRun" in run("disasm", make_bundle(BOTH_IL), status=2).stderr
    with open(make_bundle([DEMO]), "rb") as bundle:
        (tmp_path / "Cut").write_bytes(bundle.read()[:-20])
    assert "bundle manifest at offset" in run("disasm", tmp_path / "Cut", status=2).stderr


def test_a_pdb_beside_a_bundle_is_found(make_bundle):
    bundle = make_bundle([SAMPLES / "pdb/Demo.dll"])
    shutil.copy(SAMPLES / "pdb/Demo.pdb", os.path.dirname(bundle))
    assert "count" in {each["name"] for each in only_method("dump", bundle, "Bag.Count")["variables"]}


def test_a_bundle_exports_as_its_members_do(make_bundle, tmp_path):
    bundle = make_bundle([DEMO, *COMPOSITE.parent.iterdir()])
    run("export", bundle, "-o", tmp_path / "all")
    run("export", bundle, "--member", "Demo", "-o", tmp_path / "chosen")
    for image in (COMPOSITE, DEMO):
        run("export", image, "-o", tmp_path / "alone")
        (member,) = tmp_path.glob(f"all/*/{image.name}.debug")
        assert member.read_bytes() == (tmp_path / "alone").read_bytes()
    assert (tmp_path / "chosen").read_bytes() == (tmp_path / "alone").read_bytes()
