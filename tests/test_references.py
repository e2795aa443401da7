"""Assemblies that an image depends on without naming them in its code."""

import re

from harness import ROOT, crossgen2, csharp_compiler, document, run, sdk_folder

SOURCE = ROOT / "tests/programs/Dependent.cs"


def test_a_missing_reference_is_found_through_fields_bases_and_interfaces(tmp_path):
    absent, il, image = tmp_path / "absent/Absent.dll", tmp_path / "Dependent.dll", tmp_path / "Image.dll"
    absent.parent.mkdir()
    csharp_compiler("-target:library", "-define:ABSENT", f"-out:{absent}", SOURCE, references="linux-x64-11.0.0")
    csharp_compiler("-target:library", f"-reference:{absent}", f"-out:{il}", SOURCE, references="linux-x64-11.0.0")

    crossgen2(il, "--reference", absent, "--out", image, version="11.0.0")
    assert document("methods", image, "--missing")["methods"] == []

    crossgen2(il, "--out", image, version="11.0.0")
    methods = document("methods", image, "--missing")["methods"]
    assert {(method["likely_reason"], method["evidence"]) for method in methods} == {
        ("missing-reference", "no compiled method uses Absent")}
    assert {re.search(r" (\w+)\.", method["name"])[1] for method in methods} == {
        "HasField", "HasReference", "InheritsField", "HoldsStruct", "HoldsInstance", "HasStatic", "Circle", "Disc",
        "Marked", "Users"}


def test_an_assembly_that_code_only_has_loaded_need_not_be_at_hand():
    image = sdk_folder() / "NuGet.ProjectModel.dll"
    process = run("dump", image, "--section", "imports")
    assert "typeof([System.Collections.Immutable]<Module>)" in process.stdout and process.stderr == ""
    assert document("verify", image)["summary"]["methods"] > 1000
