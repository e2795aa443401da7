import pytest

from harness import CORELIB, DEMO, document, framework, run, text

COUNT = ["int Demo.Bag.Count(string label)"]
KEYS = ["Demo.Point[] Demo.Pair<Demo.Point, int>.Keys()", "__Canon[] Demo.Pair<__Canon, __Canon>.Keys()"]


def found(*arguments, image=DEMO):
    return [method["name"] for method in document("methods", image, *arguments)["methods"]]


@pytest.mark.parametrize("pattern", [
    "Count", "Bag.Count", "Demo.Bag.Count", "Demo.Bag:Count", "Demo.Bag::Count", "bag.count", "B*Count", "Bag.Cou*",
    " Bag.Count\r\n", "\ufeffBag.Count\u00a0", "Bag.Count(string)", "Bag.Count( string label )", "int Bag.Count",
    "Bag.Count (string)", "int Demo.Bag.Count(string label)", "0x06000001", "0X06000001", "06000001", "0x6000001",
    "Demo.Bag:Count(System.String):int:this", "Demo.Bag.Count(String)",
])
def test_the_ways_that_people_type_one_method(pattern):
    assert found(pattern) == COUNT


@pytest.mark.parametrize("pattern, names", [
    ("Pair.Keys", KEYS),
    ("Pair`2.Keys", KEYS),
    ("Pair<TKey, TValue>.Keys", KEYS),
    ("Pair<Point,int>.Keys", KEYS[:1]),
    ("Pair<*, __Canon>.Keys", KEYS[1:]),
    ("Overload(int)", ["int Demo.Names.Overload(int value)"]),
    ("Overload(byte[])", ["int Demo.Names.Overload(byte[] value)"]),
    ("Bag..ctor", ["void Demo.Bag..ctor()"]),
    ("<Lambda>b__0", ["int Demo.Names.<>c__DisplayClass9_0.<Lambda>b__0(int value)"]),
    ("Flow+<Later>d__7.MoveNext", ["void Demo.Flow.<Later>d__7.MoveNext()"]),
    ("Größe", ["int Demo.Names.Größe()"]),
])
def test_generics_overloads_and_odd_names(pattern, names):
    assert found(pattern) == names


def test_a_type_stands_for_its_methods():
    assert len(found("Demo.Bag")) == 4


def test_every_printed_signature_finds_its_method():
    for name in found():
        assert found(name) == [name]
    image = framework("linux-x64-11.0.0") / CORELIB
    for name in found(image=image)[::500]:
        assert set(found(name, image=image)) == {name}


def test_an_address_anywhere_inside_selects_the_method():
    (method,) = document("methods", DEMO, "Flow.Regions")["methods"]
    last = method["rva"] + method["size"] - 1
    assert found("--rva", f"{method['rva']:#x}") == found("--rva", f"{last:X}") == [method["name"]]
    assert "holds RVA" in run("methods", DEMO, "--rva", f"{last + 1:x}", status=1).stderr
    assert "hexadecimal" in run("methods", DEMO, "--rva", "twelve", status=2).stderr


def test_a_regular_expression_searches_the_signature():
    assert found("--regex", r"bag\.\w+\(string label\)$")[0] == COUNT[0]
    assert len(found("Overload.(int|string)", "--regex")) == 2
    assert "missing )" in run("methods", DEMO, "--regex", "(", status=2).stderr


def test_a_capital_makes_case_matter():
    run("methods", DEMO, "Bag.count", status=1)


@pytest.mark.parametrize("pattern, advice", [
    ("Bag.Cuont", "nearest: Demo.Bag.Count\n"),
    ("Dwind", "nearest: Demo.Liveness.Dwindling\n"),
    ("Overload(float)", "nearest: int Demo.Names.Overload(byte[] value)\n"),
    ("NeverPrecompiled", "exists but was not precompiled: int Demo.Flow.NeverPrecompiled(int value)\n"),
    ("0x0600000e", "exists but was not precompiled: int Demo.Flow.NeverPrecompiled(int value)\n"),
])
def test_no_match_says_what_there_is(pattern, advice):
    process = run("disasm", DEMO, pattern, status=1)
    assert process.stdout == ""
    assert process.stderr.splitlines(keepends=True)[1].endswith(advice)


def test_the_list_of_methods_is_a_table():
    heading, row = text("methods", DEMO, "Bag.Count").splitlines()
    assert heading.split() == ["RVA", "Size", "Token", "Name"]
    assert row.index("int Demo") == heading.index("Name")
