"""`disasm --format html`, in Chromium."""

import shutil
import xml.etree.ElementTree as ElementTree

import pytest

from harness import DEMO, ROOT, SAMPLES, crossgen2, csharp_compiler, document, framework, run, text
from pe import Pe
from runtimes import compile_program, installed_host

PLAIN_NAME = "RenamedByTheTestToMarkupOfTheSameLength__"
MARKUP_NAME = "</script><b id=\"x\">é&lt;\\N</b><!--'];{}|"
MARKUP_FILE = "<b id=x>&lt;\"'"


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """With markup in a method's name, in strings, in the source text and in the names of its files."""
    folder = tmp_path_factory.mktemp("marked")
    source = shutil.copy(ROOT / "tests/programs/Marked.cs", folder / "<i>&lt;.cs")
    csharp_compiler("-target:library", f"-out:{folder}/Marked.dll", source, references="linux-x64-11.0.0")
    crossgen2("--out", folder / "out.dll", folder / "Marked.dll")
    return Pe(folder / "out.dll").replace(PLAIN_NAME.encode(), MARKUP_NAME.encode()).save(folder / f"{MARKUP_FILE}.dll")


@pytest.fixture
def show(browser, tmp_path):
    def write_and_open(*arguments, theme="light", status=0):
        run("disasm", *arguments, "--format", "html", "-o", tmp_path / "page.html", status=status)
        browser.open(tmp_path / "page.html", theme)
    return write_and_open


def row(browser, pane, part):
    return browser.script("return [...document.querySelectorAll(arguments[0])].find(row => "
                          "row.textContent.includes(arguments[1]))", f"#{pane} .row", part)


def rows(browser, pane, kind):
    return "\n".join(browser.texts(f"#{pane} .row.{kind}"))


def go(browser, link, name):
    link.click()
    browser.wait_until(lambda: browser.texts("#name") == [name])


def choose(browser, words):
    before = browser.texts("#name")
    browser.find("nav input").clear()
    browser.find("nav input").send_keys(words + "\n")
    browser.wait_until(lambda: browser.texts("#name") != before)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_each_pane_lights_the_same_statement_in_the_others(browser, show, marked, theme):
    show(marked, "Steps", theme=theme)
    assert not browser.find("nav").is_displayed()
    spellings = [{"source": str(number), "il": f"ldc.i4 {number}", "native": hex(number)}
                 for number in (1111, 2222, 3333)]
    for wanted in spellings:
        for hovered, part in wanted.items():
            browser.hover(row(browser, hovered, part))
            for pane in wanted:
                assert [each for each in spellings if each[pane] in rows(browser, pane, "lit")] == [wanted]
    browser.hover(browser.find("#native .instruction"))
    assert browser.texts(".lit") == [], "the prolog stands for nothing"
    row(browser, "source", "2222").click()
    browser.hover(row(browser, "source", "3333"))
    assert "0x8ae" in rows(browser, "native", "pinned") and "0xd05" in rows(browser, "native", "lit")
    background = browser.script("return getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (theme == "light")
    browser.screenshot(f"listing-method-{theme}")


def test_calls_lead_to_the_right_overload_and_jumps_to_their_labels(browser, show, marked):
    show(marked)
    choose(browser, "steps")
    for pane in "native", "il":
        for kind in "int", "long":
            link = next(each for each in browser.find_all(f"#{pane} a.target") if each.text.endswith(f"({kind})"))
            go(browser, link, f"int Marked.Scale({kind} value)")
            browser.driver.back()
            browser.wait_until(lambda: browser.texts("#name") == ["int Marked.Steps(int count)"])
        jump = browser.find(f"#{pane} a.jump")
        jump.click()
        (arrived,) = browser.texts(".arrived")
        assert arrived.startswith(jump.text)


def test_markup_stays_text(browser, show, marked):
    show(marked, "-r", marked.parent, "--pdb", marked.parent)
    assert browser.driver.title == f"{MARKUP_FILE}.dll: listing"
    choose(browser, "CallsMarkup")
    go(browser, browser.find("#native a.target"), f"string Marked.{MARKUP_NAME}()")
    literal = "\"</script><img src=x onerror='window.ran = 1'>&amp; é \\u202e\""
    assert all(literal in rows(browser, pane, kind)
               for pane, kind in [("source", "line"), ("il", "instruction"), ("native", "instruction")])
    assert literal in browser.texts("#native .target")
    assert "// </script><script>window.ran = 1</script>" in rows(browser, "source", "line")
    assert browser.texts(".file") == ["<i>&lt;.cs"]
    assert browser.find_all("b, i, img") == [] and browser.script("return window.ran") is None
    browser.screenshot("listing-markup")


def test_markup_stays_text_in_a_flow_graph(marked):
    for options in [], ["--il"]:
        drawing = ElementTree.fromstring(text("cfg", marked, "Marked", "--format", "svg", *options))
        lines = [each.text or "" for each in drawing.iter("{http://www.w3.org/2000/svg}text")]
        assert f"string Marked.{MARKUP_NAME}()" in lines
        assert any("\"</script><img src=x onerror='window.ran = 1'>&amp; é \\u202e\"" in line for line in lines)


def test_the_page_may_load_nothing_and_run_no_other_script(browser, show, tmp_path):
    (tmp_path / "other.js").write_text("window.ran = 1")
    show(DEMO, "Bag.Count")
    browser.script("""window.refused = [];
        document.onsecuritypolicyviolation = event => refused.push(event.effectiveDirective);
        document.body.append(element("script", {}, "window.ran = 1"), element("script", {src: "other.js"}),
            element("img", {src: "other.png"}), element("link", {rel: "stylesheet", href: "other.css"}));
        fetch("other.js").catch(() => {});""")
    browser.wait_until(lambda: len(browser.script("return refused")) == 5)
    assert set(browser.script("return refused")) == {"script-src-elem", "img-src", "style-src-elem", "connect-src"}
    assert browser.script("return window.ran") is None and browser.errors() != []


@pytest.mark.parametrize("image", ["linux-x64/Demo.dll", "linux-arm64/Demo.dll", "linux-arm/Demo.dll",
                                   "win-x86/Demo.dll", "hot-cold/Demo.dll", "pdb-composite/Both.r2r.dll",
                                   "stripped/Lines.r2r.dll", "captures/Shelf-1.capture"])
def test_every_method_has_the_lines_of_its_listing(browser, show, image):
    show(SAMPLES / image)
    shown = browser.script("""const texts = selector => [...document.querySelectorAll(selector)].map(
            each => each.textContent.replace(/\\s/g, ""));
        return methods.map(method => {
            history.replaceState(null, "", `#${method.index}`);
            showMethod();
            return [texts("#native .instruction"), texts("#il .instruction")];
        });""")
    for (native, il), method in zip(shown, document("disasm", SAMPLES / image, "--il")["methods"], strict=True):
        lines = method["instructions"] + method["data"]
        assert native == ["".join(f"{line['rva']:08x}{line['bytes']}{line['text']}".split())
                          + "".join(f";{line['comment']}".split() if "comment" in line else "") for line in lines]
        notes = [note for line in [*lines, method] for note in line.get("notes", [])]
        assert il == sorted("".join(note["text"].replace(":", "", 1).split()) for note in notes if note["kind"] == "il")


def test_without_a_pdb_or_without_the_text_the_rest_is_linked(browser, show):
    show(DEMO, "Bag.Count")
    assert "No source" in browser.find("#source").text
    browser.hover(row(browser, "il", "String.Trim"))
    assert "String.Trim" in rows(browser, "native", "lit")
    browser.screenshot("listing-no-pdb")

    show(SAMPLES / "pdb/Demo.dll", "Bag.Count")
    browser.hover(row(browser, "native", "String.Trim"))
    source = (SAMPLES / "src/Demo.cs").read_text().splitlines()
    assert any(".Trim()" in source[int(number) - 1] for number in browser.texts("#source .lit"))
    assert "--source-map" in browser.find("#source .remark").text and browser.find_all(".diagnostics") == []

    show(SAMPLES / "pdb/Demo.dll", "Bag.Count", "--source", status=2)
    assert "Demo.cs" in browser.find(".diagnostics").text
    show(DEMO, "NoSuchMethod", status=1)
    assert "no methods" in browser.find("body").text


def test_a_capture_links_inlinees_to_their_lines_and_calls_to_their_bodies(browser, show, tmp_path):
    program, capture = compile_program("Shelf", tmp_path), tmp_path / "shelf.capture"
    run("jit", "-o", capture, "--", "env", "DOTNET_TieredCompilation=0", installed_host(), program)
    show(capture, "Store", "--source-map", ROOT / "tests/programs", theme="dark")
    choose(browser, "Shelf.ToArray")
    row(browser, "source", "Move(").click()
    assert "Shelf.Move" in rows(browser, "native", "pinned") and "newarr" not in rows(browser, "il", "pinned")
    browser.hover(row(browser, "native", "Shelf.Move"))
    assert "Shelf.CopyTo" in rows(browser, "il", "lit")
    assert "Move(" in rows(browser, "source", "lit") and "CopyTo(copy)" in rows(browser, "source", "lit")
    browser.screenshot("listing-capture")
    go(browser, browser.find("#native a.target"), "void Store.Shelf.Move(int[] target, int start, int count)")
    choose(browser, "Program.Guarded")
    assert "Store.Program.Keep(object)" in browser.texts("#native a.target")


def test_a_whole_assembly_can_be_searched_and_scrolled(browser, show):
    image = framework("linux-x64-11.0.0") / "System.Linq.dll"
    names = [method["name"] for method in document("methods", image)["methods"]]
    show(image)
    assert browser.texts("#count") == [f"{len(names)} methods"] and len(browser.find_all("#methods a")) < 200
    browser.script("scroller.scrollTop = scroller.scrollHeight")
    browser.wait_until(lambda: browser.script("return list.lastChild.title") == names[-1])
    choose(browser, "tolist enumerable.")
    count = sum("tolist" in name.lower() and "enumerable." in name.lower() for name in names)
    assert browser.texts("#count") == [f"{count} of {len(names)} methods"]
    browser.screenshot("listing-assembly")
