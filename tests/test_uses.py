"""`methods --why` and `size --retained`, against what crossgen2 compiles once a method is taken out."""

import csv
import io

import pytest

from harness import DEMO, ROOT, SAMPLES, cached, crossgen2, csharp_compiler, document, only_method, run, text


def compiled(folder, *switches, rid="linux-x64"):
    folder.mkdir(exist_ok=True)
    csharp_compiler("-target:library", f"-out:{folder}/il.dll", *switches, ROOT / "tests/programs/Retained.cs",
                    references="linux-x64-11.0.0")
    crossgen2(folder / "il.dll", "--out", folder / "Retained.dll", rid=rid)
    return folder / "Retained.dll"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("retained"))


def short(name):
    return name.replace("Retained.", "").partition("(")[0]


def chain(image, pattern):
    return [(step.get("use"), short(step["name"])) for step in only_method("methods", image, pattern, "--why")["chain"]]


def test_each_kind_of_use_is_a_step_of_a_chain(image):
    assert chain(image, "Work.Sum<Pair<Pair<Two, int>, One>>") == [
        (None, "Api.Seed"), ("call", "Work.Wide<int>"), ("call", "Work.Spread<Pair<Two, int>>"),
        ("call", "Work.Sum<Pair<Pair<Two, int>, One>>")]
    assert chain(image, "Holder<Two>.NeverCalled") == [(None, "Api.Holds"), ("type", "Holder<Two>.NeverCalled")]
    assert chain(image, "Visitor<long>.Visit<Three>") == [
        (None, "Api.Visits"), ("virtual-call", "Visitor<long>.Visit<Three>")]
    assert chain(image, "Work.Spread<nint>") == [(None, "Api.Delegates"), ("delegate", "Work.Spread<nint>")]
    assert chain(image, "Api.Seed") == [(None, "Api.Seed")]
    assert {method["root"] for method in document("methods", image, "*", "--why")["methods"]} == {"own-right"}


def test_callers_and_inliners_are_listed(image):
    callers = only_method("methods", image, "Work.Wide<One>", "--why")["callers"]
    assert sorted(short(each["name"]) for each in callers) == ["Api.Seed", "Api.Shares"]
    twice = only_method("methods", image, "Work.Twice", "--why")
    assert (twice["callers"], twice["inlined_into"]) == ([], [{"name": "Retained.Api.Shares()"}])
    assert "        uses the type of Retained.Holder<Retained.Two>.NeverCalled()\n" in text(
        "methods", image, "NeverCalled", "--why")


@pytest.mark.parametrize("name", ["Seed", "Visits", "Visitors"])
def test_removing_a_retainer_shrinks_the_image_by_what_it_retained(image, name, tmp_path):
    ranked = document("size", image, "--retained")["retainers"]
    (retainer,) = [each for each in ranked if short(each["name"]) == f"Api.{name}"]
    smaller = compiled(tmp_path, f"-define:WITHOUT_{name}")
    before, after = (len(document("methods", each)["methods"]) for each in (image, smaller))
    assert retainer["retained_methods"] == before - after

    def without_padding(file):
        return sum(part["size"] for part in document("size", file)["parts"] if part["name"] != "padding")

    assert retainer["retained_size"] == pytest.approx(without_padding(image) - without_padding(smaller), rel=0.1)


def test_each_format_ranks_methods_and_types(image):
    result = document("size", image, "--retained")
    ranked = result["retainers"]
    for kind in ("method", "type"):
        sizes = [each["retained_size"] for each in ranked if each["kind"] == kind]
        assert sizes == sorted(sizes, reverse=True) and sizes[0] < result["file_size"]
    assert all(each["size"] <= each["retained_size"] for each in ranked)
    rows = csv.DictReader(io.StringIO(text("size", image, "--retained", "--format", "csv")))
    assert list(rows) == [{key: str(value) for key, value in each.items()} for each in ranked]
    first_type = next(each for each in ranked if each["kind"] == "type")
    lines = text("size", image, "--retained", "--top", "1").splitlines()
    assert [line.split()[-1] for line in lines if line] == ["Method", ranked[0]["name"], "Type", first_type["name"]]
    assert document("size", image, "--retained", "--jobs", "1") == result


@pytest.mark.parametrize("rid", ["linux-arm64", "win-x86"])
def test_other_targets_give_the_same_chains(image, rid, tmp_path):
    other = compiled(tmp_path, rid=rid)
    assert chain(other, "Visitor<long>.Visit<Three>") == chain(image, "Visitor<long>.Visit<Three>")
    assert {method["root"] for method in document("methods", other, "*", "--why")["methods"]} == {"own-right"}


def test_nearly_all_of_a_library_is_explained(tmp_path):
    """It is compiled here, since the framework's images also have the instances that a profile asked for."""
    il = cached("nuget/dnlib/4.5.0/lib/net6.0/dnlib.dll")
    crossgen2(il, "--out", tmp_path / il.name)
    methods = document("methods", tmp_path / il.name, "*", "--why")["methods"]
    assert len(methods) > 1000 and sum(method["root"] == "unexplained" for method in methods) < 0.05 * len(methods)


def test_mistakes_are_explained():
    assert "PATTERN or --rva" in run("methods", DEMO, "--why", status=2).stderr
    assert "without --by" in run("size", DEMO, "--retained", "--by", "type", status=2).stderr
    assert "has no native code" in run("size", SAMPLES / "il/Demo.dll", "--retained", status=2).stderr
    for command in [["size", "--retained"], ["methods", "Shelf", "--why"]]:
        process = run(command[0], SAMPLES / "captures/Shelf-1.capture", *command[1:], status=2)
        assert "is a JIT capture" in process.stderr
