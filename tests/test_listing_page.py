"""`disasm --format html`, in a browser."""

import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
from selenium.webdriver.common.keys import Keys

from browser import page_writer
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


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return page_writer("disasm", tmp_path_factory)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    run("jit", "-o", folder / "shelf.capture", "--", "env", "DOTNET_TieredCompilation=0", installed_host(),
        compile_program("Shelf", folder))
    return folder / "shelf.capture"


def row(browser, pane, part):
    return browser.having(f"#{pane} .row", part)


def rows(browser, pane, kind):
    return "\n".join(browser.texts(f"#{pane} .row.{kind}"))


def name(browser):
    return browser.texts("#name")[0]


def listed(browser):
    return browser.texts("#methods .name", "title")


def test_each_pane_lights_the_same_statement_in_the_others(browser, page, marked):
    browser.open(page(marked, "Steps"))
    assert not browser.find("nav").is_displayed()
    spellings = [{"source": str(number), "il": f"ldc.i4 {number}", "native": hex(number)}
                 for number in (1111, 2222, 3333)]
    for wanted in spellings:
        for hovered, part in wanted.items():
            browser.hover(row(browser, hovered, part))
            for pane in wanted:
                assert [each for each in spellings if each[pane] in rows(browser, pane, "lit")] == [wanted]
    browser.hover("#native .instruction")
    assert browser.texts(".lit") == [], "the prolog stands for nothing"

    browser.click(row(browser, "source", "2222"))
    browser.hover(row(browser, "source", "3333"))
    assert "0x8ae" in rows(browser, "native", "pinned") and "0xd05" in rows(browser, "native", "lit")
    assert browser.is_dark() == browser.script("return matchMedia('(prefers-color-scheme: dark)').matches")
    browser.screenshot("listing-method")


def test_calls_lead_to_the_right_overload_and_back_to_the_call(browser, page, marked):
    browser.open(page(marked))
    browser.search("steps\n")
    for pane in "native", "il":
        for kind in "int", "long":
            browser.click(browser.having(f"#{pane} a.target", f"({kind})"))
            assert name(browser) == f"int Marked.Scale({kind} value)" and browser.texts(".pinned") == []
            browser.back()
            assert name(browser) == "int Marked.Steps(int count)" and f"Scale({kind})" in rows(browser, pane, "cursor")
            assert "Scale(" in rows(browser, "source", "pinned")
        label = browser.texts(f"#{pane} a.jump")[0]
        browser.click(f"#{pane} a.jump")
        assert rows(browser, pane, "cursor").startswith(label)


def test_the_keyboard_reaches_everything_and_the_address_keeps_it(browser, page, marked):
    browser.open(page(marked))
    browser.press(Keys.TAB, "s", Keys.DOWN, Keys.DOWN)
    second = listed(browser)[1]
    assert (browser.focused(), name(browser)) == ("methods", second)
    browser.press(Keys.TAB)
    assert browser.focused() == "show-source"
    browser.script("document.getElementById('methods').focus()")
    browser.press(Keys.DOWN, Keys.UP)
    assert name(browser) == second

    browser.search("steps\n")
    browser.press(Keys.TAB, Keys.TAB, " ")
    assert not browser.find("#il").is_displayed()
    while browser.focused() != "native":
        browser.press(Keys.TAB)
    while "Scale(" not in rows(browser, "native", "cursor"):
        browser.press(Keys.DOWN)
    view = browser.texts("#name, #count, .pinned, .cursor.row")
    browser.press(Keys.ENTER)
    assert "Marked.Scale(" in name(browser)
    browser.back()
    browser.reload()
    assert browser.texts("#name, #count, .pinned, .cursor.row") == view
    assert browser.texts("#search", "value") == ["steps"] and not browser.find("#il").is_displayed()


@pytest.mark.parametrize("width", [1280, 800])
def test_no_line_of_source_is_cut(browser, page, marked, width):
    browser.open(page(marked), width=width)
    browser.search("CallsMarkup\n")
    source, native = browser.box("#source"), browser.box("#native")
    assert source["width"] > 400 and (native["top"] >= source["bottom"]) == (width == 800)
    browser.click("#native a.target")
    assert browser.script("const pane = document.querySelector('#source .scroll');"
                          "return pane.scrollWidth === pane.clientWidth")
    assert max(map(len, browser.texts("#source .row"))) > 80


def test_markup_stays_text(browser, page, marked):
    browser.open(page(marked, "-r", marked.parent, "--pdb", marked.parent))
    assert browser.driver.title == f"{MARKUP_FILE}.dll: listing"
    browser.search("CallsMarkup\n")
    browser.click("#native a.target")
    assert name(browser) == f"string Marked.{MARKUP_NAME}()"
    literal = "\"</script><img src=x onerror='window.ran = 1'>&amp; é \\u202e\""
    assert all(literal in rows(browser, pane, kind)
               for pane, kind in [("source", "line"), ("il", "instruction"), ("native", "instruction")])
    assert literal in browser.texts("#native .target")
    assert "// </script><script>window.ran = 1</script>" in rows(browser, "source", "line")
    assert browser.texts(".file") == ["<i>&lt;.cs"]
    assert browser.find_all("b, i, img") == [] and browser.script("return window.ran") is None


def test_markup_stays_text_in_a_flow_graph(marked):
    for options in [], ["--il"]:
        drawing = ElementTree.fromstring(text("cfg", marked, "Marked", "--format", "svg", *options))
        lines = [each.text or "" for each in drawing.iter("{http://www.w3.org/2000/svg}text")]
        assert f"string Marked.{MARKUP_NAME}()" in lines
        assert any("\"</script><img src=x onerror='window.ran = 1'>&amp; é \\u202e\"" in line for line in lines)


def test_the_page_may_load_nothing_and_run_no_other_script(chromium, page):
    path = page(DEMO, "Bag.Count")
    path.with_name("other.js").write_text("window.ran = 1")
    chromium.open(path)
    chromium.script("""window.refused = [];
        document.onsecuritypolicyviolation = event => refused.push(event.effectiveDirective);
        document.body.append(element("script", {}, "window.ran = 1"), element("script", {src: "other.js"}),
            element("img", {src: "other.png"}), element("link", {rel: "stylesheet", href: "other.css"}));
        fetch("other.js").catch(() => {});""")
    chromium.wait_until(lambda: len(chromium.script("return refused")) == 5)
    assert set(chromium.script("return refused")) == {"script-src-elem", "img-src", "style-src-elem", "connect-src"}
    assert chromium.script("return window.ran") is None and chromium.errors() != []


def test_an_exception_in_a_page_fails_a_test(browser, page):
    browser.open(page(DEMO))
    browser.script("window.element = null; location.hash = 'method=1'")
    assert "TypeError" in browser.wait_until(browser.errors)[0]


@pytest.mark.parametrize("image", ["linux-x64/Demo.dll", "linux-arm64/Demo.dll", "linux-arm/Demo.dll",
                                   "win-x86/Demo.dll", "hot-cold/Demo.dll", "pdb-composite/Both.r2r.dll",
                                   "stripped/Lines.r2r.dll", "captures/Shelf-1.capture"])
def test_every_method_has_the_lines_of_its_listing(chromium, page, image):
    chromium.open(page(SAMPLES / image))
    shown = chromium.script("""const texts = selector => [...document.querySelectorAll(selector)].map(
            each => each.textContent.replace(/\\s/g, ""));
        return methods.map(method => {
            address.amend({method: method.index});
            return [texts("#native .instruction"), texts("#il .instruction")];
        });""")
    for (native, il), method in zip(shown, document("disasm", SAMPLES / image, "--il")["methods"], strict=True):
        lines = method["instructions"] + method["data"]
        assert native == ["".join(f"{line['rva']:08x}{line['bytes']}{line['text']}".split())
                          + "".join(f";{line['comment']}".split() if "comment" in line else "") for line in lines]
        notes = [note for line in [*lines, method] for note in line.get("notes", [])]
        assert il == sorted("".join(note["text"].replace(":", "", 1).split()) for note in notes if note["kind"] == "il")


def test_without_a_pdb_or_without_the_text_the_rest_is_linked(chromium, page):
    chromium.open(page(DEMO, "Bag.Count"))
    assert "No source" in chromium.find("#source").text
    chromium.hover(row(chromium, "il", "String.Trim"))
    assert "String.Trim" in rows(chromium, "native", "lit")

    chromium.open(page(SAMPLES / "pdb/Demo.dll", "Bag.Count"))
    chromium.hover(row(chromium, "native", "String.Trim"))
    source = (SAMPLES / "src/Demo.cs").read_text().splitlines()
    assert any(".Trim()" in source[int(number) - 1] for number in chromium.texts("#source .lit"))
    assert "--source-map" in chromium.find("#source .remark").text and chromium.find_all(".diagnostics") == []
    assert chromium.find("#il .remark").text.startswith("Locals: ")

    chromium.open(page(SAMPLES / "pdb/Demo.dll", "Bag.Count", "--source", status=2))
    assert "Demo.cs" in chromium.find(".diagnostics").text
    chromium.open(page(DEMO, "NoSuchMethod", status=1))
    assert "no methods" in chromium.find("body").text


def test_a_capture_names_inlinees_and_links_them_to_their_lines(browser, page, shelf):
    browser.open(page(shelf, "Store", "--source-map", ROOT / "tests/programs"))
    browser.search("Shelf.ToArray\n")
    browser.click(row(browser, "source", "Move("))
    assert "Shelf.Move" in rows(browser, "native", "pinned") and "newarr" not in rows(browser, "il", "pinned")
    call = browser.having("#native .instruction", "Shelf.Move")
    assert browser.script("""let row = arguments[0];
        while (!row.matches(".inlined")) row = row.previousSibling;
        return row.textContent""", call) == "; inlined Shelf.CopyTo"
    browser.hover(call)
    assert "Shelf.CopyTo" in rows(browser, "il", "lit")
    assert "Move(" in rows(browser, "source", "lit") and "CopyTo(copy)" in rows(browser, "source", "lit")
    browser.screenshot("listing-capture")
    browser.click(browser.having("#native a.target", "Shelf.Move"))
    assert name(browser).startswith("void Store.Shelf.Move(int[] target, int start, int count)")
    browser.search("Program.Guarded\n")
    assert "Store.Program.Keep(object)" in browser.texts("#native a.target")


def test_a_whole_assembly_can_be_searched_and_scrolled(browser, page):
    image = framework("linux-x64-11.0.0") / "System.Collections.dll"
    names = [method["name"] for method in document("methods", image)["methods"]]
    browser.open(page(image))
    assert browser.texts("#count") == [f"{len(names):,} methods"] and len(listed(browser)) < 50
    browser.click("#methods .name")
    browser.press(Keys.END)
    assert listed(browser)[-1] == name(browser) == names[-1]

    browser.search("Add")
    exact = sum(re.search(r"\.Add\(", each) is not None for each in names)
    assert "AddingDuplicate" in next(each for each in names if "Add" in each) and exact > 5
    assert set(browser.texts("#methods .member")[:exact]) == {"Add"}
    browser.search("sortedset Add\n")
    assert re.search(r"\.SortedSet<\w+>\.Add\(", name(browser))
    count = sum("sortedset" in each.lower() and "add" in each.lower() for each in names)
    assert browser.texts("#count") == [f"{count} of {len(names):,} methods"]

    longest = max(names, key=len)
    browser.search(longest + "\n")
    assert name(browser) == longest
    browser.screenshot("listing-assembly")
