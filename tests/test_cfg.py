"""Flow graphs of samples whose shape follows from their source, and what Graphviz makes of them."""

import re
from xml.etree import ElementTree

import pytest

from harness import CORELIB, DEMO, SAMPLES, document, framework, only_method, run, text

TARGETS = ["linux-x64", "win-x86", "win-x86-net9", "linux-arm64", "linux-arm"]
TRIM = "System.String.Trim(char[])"
each_kind_of_code = pytest.mark.parametrize("target, options", [(target, []) for target in TARGETS] + [
    ("linux-x64", ["--il"])])


def graph(target, method, options):
    return only_method("cfg", SAMPLES / target / "Demo.dll", method, *options)


def edges(graph, kind):
    return [edge for edge in graph["edges"] if edge["kind"] == kind]


def code(block):
    return " / ".join(line["text"] for line in block["lines"] if line["kind"] == "instruction")


def reachable(graph):
    seen, pending = set(), [0]
    while pending:
        seen.add(block := pending.pop())
        pending += [edge["to"] for edge in graph["edges"] if edge["from"] == block and edge["to"] not in seen]
    return seen


@each_kind_of_code
def test_a_loop_has_one_edge_back(target, options):
    found = graph(target, "Flow.Sum", options)
    (back,) = (edge for edge in found["edges"] if edge["back"])
    assert [index for index, block in enumerate(found["blocks"]) if block["loop_head"]] == [back["to"]]
    assert len(reachable(found)) == len(found["blocks"])


@each_kind_of_code
def test_a_switch_leads_to_each_case(target, options):
    found = graph(target, "Flow.Switch", options)
    cases = {edge["cases"]: code(found["blocks"][edge["to"]]) for edge in edges(found, "case")}
    assert sorted(cases) == list("012345")
    assert re.search(r"xor|eor", cases["2"]) and re.search(r"sar|asr|shr", cases["5"])
    assert len(reachable(found)) == len(found["blocks"])


@each_kind_of_code
def test_each_try_leads_to_its_handlers(target, options):
    found = graph(target, "Flow.Regions", options)
    entered = [found["regions"][found["blocks"][edge["to"]]["region"]]["name"] for edge in edges(found, "exception")]
    assert entered[:2] == ["filter", "catch System.OverflowException"]
    assert entered[2:] in (["finally"], ["fault"])
    assert {found["regions"][edge["region"]]["name"] for edge in edges(found, "exception")} == {"try"}
    assert len(reachable(found)) == len(found["blocks"])


def test_blocks_hold_the_listings_instructions_and_positions():
    listed = only_method("disasm", DEMO, "Flow.Regions", "--bare", "--bounds", "--labels", "--names")["instructions"]
    lines = [line for block in graph("linux-x64", "Flow.Regions", [])["blocks"] for line in block["lines"]]
    assert [line["text"].split("  ; ")[0] for line in lines] == [
        part["text"] for each in listed for part in [*each.get("notes", []), each]]


def test_text_numbers_the_blocks_that_edges_refer_to():
    shown = text("cfg", DEMO, "Flow.Sum", "--format", "text")
    blocks = re.findall(r"^Block: (\d+)", shown, re.MULTILINE)
    assert set(blocks) == set(re.findall(r"(?:From|To): (\d+)", shown)) != set()


def test_embedded_pgo_counts_are_shown():
    image = framework("linux-x64-11.0.0") / CORELIB
    (section,) = document("dump", image, "--section", "pgo")["sections"]
    (profile,) = (entry for entry in section["entries"] if "System.String.Trim(char[] " in entry["method"])
    stored = sorted(each["values"][0] for each in profile["records"] if each["kind"].startswith("Edge"))
    found = only_method("cfg", image, TRIM, "--il")
    on_edges = [edge["count"] for edge in found["edges"] if "count" in edge]
    assert on_edges != []
    assert sorted(on_edges + [int(count) for count in re.findall(r"ran (\d+) time", str(found))]) == stored
    assert text("cfg", image, TRIM).count("PGO: ") == len(stored)


def test_graphviz_draws_names_and_strings_as_the_text_that_they_are():
    drawing = ElementTree.fromstring(text("cfg", DEMO, "--regex", "Literal|<Lambda>", "--format", "svg"))
    shown = {element.text for element in drawing.iter("{http://www.w3.org/2000/svg}text")}
    assert r'mov rax, ["tab\t\"quoted\" \u001b[31m é 😀 \ud800"]' in shown
    assert "int Demo.Names.<>c__DisplayClass9_0.<Lambda>b__0(int value)" in shown


@pytest.mark.parametrize("target", TARGETS)
def test_graphviz_takes_every_graph_without_complaint(target):
    process = run("cfg", SAMPLES / target / "Demo.dll", "Demo.Flow", "--format", "svg", "--gc", "--variables")
    assert process.stderr == ""


def test_what_cannot_be_drawn_says_why():
    assert "PATTERN" in run("cfg", DEMO, status=2).stderr
    assert "needs Graphviz" in run("cfg", DEMO, "Flow.Sum", "--format", "svg", status=2, env={"PATH": "/none"}).stderr
    assert "no IL" in run("cfg", DEMO, "ProcessId", "--il", status=2).stderr
