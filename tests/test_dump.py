import re

import pytest

from harness import CORELIB, DEMO, SAMPLES, document, framework, only_method, run, text


def section(image, name):
    (found,) = document("dump", image, "--section", name)["sections"]
    return found["entries"]


def test_debug_info_keeps_r2rdumps_wording():
    result = text("dump", DEMO, "Flow.Regions")
    assert """
Debug Info
    Bounds:
    Native Offset: 0x0, Prolog, Source Types: StackEmpty
    Native Offset: 0xE, IL Offset: 0x0000, Source Types: StackEmpty
""" in result
    assert re.search(r"""
    Variable Number: 0
    Start Offset: 0xE
    End Offset: 0x\w+
    Loc Type: VLT_STK
    Base Register: RBP
    Stack Offset: -16
""", result)


def test_empty_lists_are_present_in_json():
    result = document("dump", DEMO, "Bag.Add")
    method = result["methods"][0]
    assert result["diagnostics"] == method["eh"] == method["gc"]["safepoints"] == []
    assert (result["image"]["r2r_version"], result["image"]["os"]) == ("26.1", "linux")


def test_a_method_has_a_function_for_each_funclet():
    method = only_method("dump", DEMO, "Flow.Regions")
    assert [function["kind"] for function in method["functions"]] == ["main"] + ["funclet"] * 4
    assert sum(function["size"] for function in method["functions"]) == method["size"] == method["gc"]["code_length"]


def test_gc_ref_maps_follow_from_the_callees_signatures():
    maps = {cell["name"]: [(each["position"], each["kind"]) for each in cell["gc_ref_map"]]
            for table in section(DEMO, "imports") for cell in table["cells"] if "gc_ref_map" in cell}
    assert maps["Demo.Liveness.Pause()"] == []
    assert maps["System.Int32.Parse(string)"] == [(0, "Ref")]
    assert maps["System.Span<byte>.Fill(byte)"] == [(0, "Interior")]
    assert maps["System.String.Concat(string, string, string, string)"] == [(index, "Ref") for index in range(4)]


def test_the_metadata_indexes_agree_with_the_source():
    assert {"Demo.Bag", "Demo.Pair<TKey, TValue>"} <= {each["name"] for each in section(DEMO, "types")}
    image = framework("linux-x64-11.0.0") / "System.Linq.dll"
    generic_methods = [each["name"] for each in section(image, "MethodIsGenericMap")]
    assert len(generic_methods) > 100
    assert all(">(" in name for name in generic_methods)
    counts = {each["name"]: each["parameter_count"] for each in section(image, "123")}
    assert counts["System.Linq.ILookup<TKey, TElement>"] == 2
    assert all(count == min(3, len(re.findall(r"\w<|,", name))) for name, count in counts.items())
    nested = section(image, "nesting")
    assert len(nested) > 50
    assert all(each["name"].startswith(each["enclosing"] + ".") for each in nested)


def test_type_maps_say_what_the_attributes_do():
    external, proxy, assemblies = (each["entries"][0]["entries"] for each in document(
        "dump", SAMPLES / "net11/Eleven.dll", "--section", "type-maps")["sections"])
    assert external == [{"key": "foreign/Widget", "target": "typeof(Eleven.Widget)"}]
    assert proxy == [{"key": "typeof(Eleven.Widget)", "target": "typeof(Eleven.WidgetProxy)"}]
    assert len(assemblies) == 1


@pytest.mark.parametrize("version, name", [("3.1.32", "InliningInfo"), ("6.0.36", "InliningInfo2"),
                                           ("10.0.12", "CrossModuleInlineInfo")])
def test_each_form_of_inlining_table_knows_a_getter_that_is_inlined(version, name):
    entries = section(framework(f"linux-x64-{version}") / CORELIB, name)
    (inliners,) = (entry["inliners"] for entry in entries if entry["inlinee"] == "System.Version.get_Major()")
    assert len(inliners) > 0
    assert all(re.search("Version|Assembly|OperatingSystem|Environment|AppContext", inliner) for inliner in inliners)


def test_the_first_form_does_not_claim_corelibs_methods_as_its_own():
    entries = section(framework("linux-x64-3.1.32") / "Microsoft.CSharp.dll", "inlining")
    assert not any("inlinee" in entry for entry in entries)
    assert {"inlinee_if_local" in entry for entry in entries} == {True, False}


@pytest.mark.parametrize("version", ["6.0.36", "11.0.0"])
def test_pgo_data_has_counts_and_likely_classes(version):
    records = [each for entry in section(framework(f"linux-x64-{version}") / CORELIB, "pgo")
               for each in entry["records"]]
    assert not [each for each in records if each["kind"].startswith("0x")]
    assert min(value for each in records if each["kind"].startswith("Edge") for value in each["values"]) == 0
    likely = [each for each in records if each["kind"] == "GetLikelyClass"]
    assert all(re.match(r"typeof\(|unknown|null", each["values"][0]) for each in likely)
    assert any(each["values"] == ["typeof(System.RuntimeType)"] for each in likely)


def test_an_unknown_section_name_lists_the_known_ones():
    assert "imports" in run("dump", DEMO, "--section", "improts", status=2).stderr
