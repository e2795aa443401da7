"""Graphviz takes minutes over the long edges of deeply nested try blocks."""

import re
import resource

import pytest

from harness import crossgen2, csharp_compiler, only_method, run, text


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deep")
    methods = (f"public static void Depth{depth}() {{ {'try { Call(); ' * depth}{'} catch { Call(); } ' * depth} }}"
               for depth in (10, 200, 520))
    (folder / "Deep.cs").write_text(f"public class Deep {{ static void Call() => System.GC.Collect(); "
                                    f"{' '.join(methods)} }}")
    csharp_compiler("-target:library", f"-out:{folder}/Il.dll", folder / "Deep.cs", references="linux-x64-11.0.0")
    crossgen2(folder / "Il.dll", "--out", folder / "Deep.dll", version="11.0.0")
    return folder / "Deep.dll"


def test_every_block_and_edge_is_drawn_in_seconds(image):
    graph = only_method("cfg", image, "Depth200")
    drawing = text("cfg", image, "Depth200", "--format", "svg",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (10, 10)))
    whole = re.findall(r"<title>m0_b(\d+)&#45;&gt;m0_b(\d+)<", drawing)
    targets = dict(re.findall(r"<title>(m0_e\d+)</title>.*?>to B(\d+)<", drawing, re.DOTALL))
    cut = [(start, targets[end]) for start, end in re.findall(r"<title>m0_b(\d+)&#45;&gt;(m0_e\d+)<", drawing)]
    assert cut and sorted(whole + cut) == sorted((str(edge["from"]), str(edge["to"])) for edge in graph["edges"])


def test_no_edge_is_cut_in_a_small_drawing_or_in_dot(image):
    assert "to B" not in text("cfg", image, "Depth10", "--format", "svg") + text("cfg", image, "Depth200")


def test_a_long_wait_is_announced_before_graphviz_starts(image):
    process = run("cfg", image, "Depth520", "--format", "svg", status=2, env={"PATH": "/none"})
    assert re.match(r"r2rscope: Graphviz is laying out 2\d{3} edges", process.stderr)
