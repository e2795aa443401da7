"""Zip archives and folders as inputs. Python's zipfile and NuGet's packages are the other side."""

import io
import os
import shutil
import zipfile

import pytest

from bundles import bundle
from harness import DEMO, SAMPLES, cached, crossgen2, document, only_method, other_tool, run, text

COMPOSITE = SAMPLES / "composite"


class Pipe(io.RawIOBase):
    """zipfile puts sizes after the contents if it cannot seek."""

    def __init__(self, file):
        self.write = file.write


def packed(path, files, packing=zipfile.ZIP_DEFLATED, streamed=False, wide=False):
    with open(path, "wb") as file, zipfile.ZipFile(Pipe(file) if streamed else file, "w", packing) as archive:
        for name, contents in files.items():
            with archive.open(name, "w", force_zip64=wide) as member:
                member.write(contents if isinstance(contents, bytes) else contents.read_bytes())
    return path


def below(folder, prefix=""):
    return {prefix + file.name: file for file in sorted(folder.iterdir())}


@pytest.mark.parametrize("options", [{}, {"packing": zipfile.ZIP_STORED}, {"streamed": True},
                                     {"streamed": True, "wide": True}], ids=str)
def test_an_archive_reads_as_its_folder_does(options, tmp_path):
    folder = shutil.copytree(COMPOSITE, tmp_path / "app/Payload/App.app")
    shutil.copytree(SAMPLES / "pdb", folder.parent / "tools")
    files = {str(file.relative_to(tmp_path / "app")): file for file in sorted(tmp_path.glob("app/**/*.*"))
             if file.is_file()}
    archive = packed(tmp_path / "App.ipa", files, **options)

    for command in [["methods"], ["disasm"], ["dump", "Bag.Count"], ["cfg", "Till.Label"], ["methods", "--missing"]]:
        assert text(command[0], archive, *command[1:]) == text(command[0], tmp_path / "app", *command[1:])
    assert "count" in {each["name"] for each in only_method("dump", archive, "Bag.Count")["variables"]}
    assert document("verify", archive)["summary"] == document("verify", tmp_path / "app")["summary"]
    compared = document("diff", tmp_path / "app", archive)
    assert compared["unchanged"] == len(document("methods", archive)["methods"])

    size, unpacked = document("size", archive), document("size", tmp_path / "app")
    assert size["packed_size"] == archive.stat().st_size == sum(file["packed_size"] for file in size["files"])
    parts = [{part["name"]: part["size"] for part in each["parts"] if part["name"] != "headers"}
             for each in (size, unpacked)]
    assert parts[0] == parts[1]


def test_a_package_of_nuget_adds_up_as_its_directory_says():
    package = cached("nuget/microsoft.netcore.app.runtime.linux-x64/3.1.32/*.nupkg")
    with zipfile.ZipFile(package) as archive:
        listed = [(f"{package}/{each.filename}", each.file_size, each.compress_size) for each in archive.infolist()]
    size = document("size", package)
    *members, own = size["files"]
    assert [(file["path"], file["file_size"], file["packed_size"]) for file in members] == listed
    assert size["packed_size"] == package.stat().st_size
    assert [part["name"] for part in own["parts"] if part["size"]] == ["headers"]

    (method,) = document("disasm", package, "Enumerable.Sum(IEnumerable<int>)")["methods"]
    assert method.pop("member").endswith("/System.Linq.dll")
    assert method == only_method("disasm", package.parent / "runtimes/linux-x64/lib/netcoreapp3.1/System.Linq.dll",
                                 "Enumerable.Sum(IEnumerable<int>)")


def test_size_shows_packed_bytes_beside_unpacked(tmp_path):
    archive = packed(tmp_path / "new.zip", {"Demo.dll": DEMO, "a.txt": b"a" * 5000, "b.txt": b"b"})
    with zipfile.ZipFile(archive) as opened:
        demo = opened.getinfo("Demo.dll")
    rows = [line.split() for line in text("size", archive, "--top", "1").splitlines()]
    whole = archive.stat().st_size
    assert [row[0] for row in rows if "packed" in row] == [f"{whole:,}"]
    (row,) = [row for row in rows if row[-1:] == ["Demo.dll"]]
    assert (row[0], row[2]) == (f"{demo.file_size:,}", f"{demo.compress_size:,}")
    assert [row[2] for row in rows if row[-1:] == ["more]"]] == [f"{whole - demo.compress_size:,}"]

    grown = document("size", archive, "--base", DEMO.parent, "--by", "file")
    assert (grown["base_packed_size"], grown["packed_size"]) == (demo.file_size, whole)
    assert {group["name"]: group["growth"] for group in grown["groups"]}["Demo.dll"] == 0


def test_members_are_chosen_by_name_or_path_and_a_bundle_inside_is_opened(tmp_path):
    app = bundle([(b"Inner.dll", DEMO.read_bytes(), 0)])
    archive = packed(tmp_path / "a.nupkg", {"x64/Demo.dll": DEMO, "arm64/Demo.dll": SAMPLES / "linux-arm64/Demo.dll",
                                            "tools/App": app, "more.zip": packed(tmp_path / "b.zip", {"D.dll": DEMO})})

    def members(*options):
        return [method["member"] for method in document("methods", archive, "Bag.Count", *options)["methods"]]

    assert members() == ["x64/Demo.dll", "arm64/Demo.dll", "tools/App/Inner.dll"]
    assert members("--member", "demo") == ["x64/Demo.dll", "arm64/Demo.dll"]
    assert members("--member", "ARM64/Demo.dll") == ["arm64/Demo.dll"]
    assert members("--member", "Inner") == members("--member", "App") == ["tools/App/Inner.dll"]
    assert "has no member emo" in run("methods", archive, "--member", "emo", status=2).stderr
    assert [file["kind"] for file in document("info", archive)["files"]] == [
        "archive", "r2r", "r2r", "bundle", "r2r", "archive"]
    assert document("size", archive)["packed_size"] == archive.stat().st_size

    run("export", archive, "-o", tmp_path / "symbols")
    assert sorted(str(file.relative_to(tmp_path / "symbols")) for file in tmp_path.glob("symbols/**/*.debug")) == [
        "a.nupkg/arm64/Demo.dll.debug", "a.nupkg/tools/App/Inner.dll.debug", "a.nupkg/x64/Demo.dll.debug"]


def test_an_archive_in_a_folder_is_one_more_file(tmp_path):
    shutil.copy(DEMO, tmp_path)
    packed(tmp_path / "old.zip", {"Demo.dll": DEMO})
    (tmp_path / "cut.zip").write_bytes((tmp_path / "old.zip").read_bytes()[:100])
    assert [method["member"] for method in document("disasm", tmp_path, "Bag.Count")["methods"]] == ["Demo.dll"]
    assert len(document("info", tmp_path)["files"]) == len(document("size", tmp_path)["files"]) == 3
    assert "nearest: Demo.Bag.Count" in run("disasm", tmp_path, "Bag.Cuont", status=1).stderr


def test_a_bad_member_costs_only_itself(tmp_path):
    files = dict.fromkeys(["Changed.dll", "Locked.dll", "Good.dll"], DEMO)
    archive = packed(tmp_path / "a.zip", files, zipfile.ZIP_STORED)
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_LZMA) as opened:
        opened.write(DEMO, "Other.dll")
    data = bytearray(archive.read_bytes())
    data[5000] ^= 1
    data[data.rindex(b"Locked.dll") - 46 + 8] |= 1
    archive.write_bytes(data)
    result = document("methods", archive, "Bag.Count", status=2)
    assert [method["member"] for method in result["methods"]] == ["Good.dll"]
    for diagnostic, words in zip(result["diagnostics"], ["checksum", "Locked.dll: is encrypted", "than deflate"],
                                 strict=True):
        assert words in diagnostic["message"]
    assert document("size", archive, status=2)["packed_size"] == len(data)

    archive.write_bytes(data[:-30])
    assert "may have been cut short" in run("disasm", archive, status=2).stderr
    assert "no ReadyToRun image in it" in run("disasm", packed(archive, {}), status=2).stderr


def test_sizes_that_an_archive_claims_are_limited(tmp_path):
    def claiming(size, count):
        data = bytearray(packed(tmp_path / "a.zip", {f"{index}.dll": b"MZ" for index in range(count)},
                                streamed=True).read_bytes())
        for entry in [at for at in range(len(data)) if data[at:at + 4] == b"PK\1\2"]:
            data[entry + 24:entry + 28] = size.to_bytes(4, "little")
        (tmp_path / "a.zip").write_bytes(data)
        return run("methods", tmp_path / "a.zip", status=2).stderr

    assert "limit of 1024 MiB" in claiming(2 << 30, 1)
    assert "does not unpack to" in claiming(1 << 30, 1)
    assert "limit of 4096 MiB" in claiming(1 << 30, 5)


def test_no_name_in_an_archive_leads_out_of_the_output_folder(tmp_path):
    (tmp_path / "work").mkdir()
    archive = packed(tmp_path / "work/a.zip", {"../../A.dll": DEMO, f"{tmp_path}/B.dll": DEMO})
    run("export", archive, "-o", tmp_path / "work/out")
    assert os.listdir(tmp_path) == ["work"] and len(list(tmp_path.glob("work/out/a.zip/**/*.debug"))) == 2


@pytest.mark.parametrize("platform, name", [("ios", "ios"), ("ios-simulator", "iossimulator"), ("tvos", "tvos")])
def test_an_image_for_ios_is_called_so(platform, name, tmp_path):
    crossgen2(SAMPLES / "il/Shop.dll", SAMPLES / "il/Stock.dll", "--composite", "--obj-format", "macho", "--out",
              tmp_path / "Shop.r2r.o", rid="osx-arm64", system=name)
    other_tool("lld", "-flavor", "darwin", "-dylib", "-arch", "arm64", "-platform_version", platform, "17", "17",
               tmp_path / "Shop.r2r.o", "-o", tmp_path / "Shop.r2r.dylib")
    (tmp_path / "Shop.r2r.o").unlink()
    result = document("disasm", packed(tmp_path / "App.ipa", below(tmp_path, "Payload/App.app/")), "Till.Label")
    assert (result["image"]["os"], result["methods"][0]["member"]) == (name, "Payload/App.app/Shop.r2r.dylib")


def test_an_android_assembly_store_is_named(tmp_path):
    """Its wrapper is made as .NET for Android makes it. Nothing past the store's first bytes is read."""
    (tmp_path / "store").write_bytes(b"XABA" + bytes(16))
    other_tool("llvm-objcopy", f"--add-section=payload={tmp_path}/store", shutil.which("true"), tmp_path / "store.so")
    archive = packed(tmp_path / "App.apk", {"lib/x86_64/libassembly-store.so": tmp_path / "store.so",
                                            "assemblies/assemblies.blob": tmp_path / "store"})
    assert [file["kind"] for file in document("info", archive)["files"]] == ["archive"] + 2 * ["assembly-store"]
    assert "is an Android assembly store" in run("methods", archive, status=2).stderr
