"""The page of `size`, in a browser."""

import pytest
from selenium.webdriver.common.keys import Keys

from harness import DEMO, SAMPLES, document, framework, run, text
from pe import Pe
from test_size import CAPTURE, IL, named


@pytest.fixture
def open_treemap(browser, tmp_path):
    def open_page(*arguments, theme="light", status=0):
        run("size", *arguments, "--format", "html", "-o", tmp_path / "size.html", status=status)
        browser.open(tmp_path / "size.html", theme)
        browser.wait_until(lambda: browser.find_all(".cell"))
        return tmp_path / "size.html"
    return open_page


def click(browser, selector, label):
    """Clicks with the mouse, near the top, where a cell's label is and its children are not."""
    (index,) = (at for at, each in enumerate(browser.texts(selector)) if f"{each} ".startswith(f"{label} "))
    before = browser.texts("nav, aside")
    x, y = browser.script("const box = arguments[0].getBoundingClientRect(); return [box.x + 14, box.y + 8]",
                          browser.find_all(selector)[index])
    for kind in ("mousePressed", "mouseReleased"):
        browser.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                       {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
    browser.wait_until(lambda: browser.texts("nav, aside") != before)


def listing(browser):
    browser.wait_until(lambda: browser.find_all("aside pre"))
    return [line.rstrip() for line in browser.texts("aside pre div")]


def naked(*arguments):
    return text("disasm", "--naked", *arguments).rstrip().splitlines()


def test_areas_and_the_table_are_the_sizes(browser, open_treemap):
    page = open_treemap(DEMO, "--by", "type", "--no-listings")
    groups = document("size", DEMO, "--by", "type")["groups"]
    assert browser.texts("tbody td:nth-child(2)") == [f"{group['size']:,}" for group in groups]
    *areas, whole = browser.script("return [...document.querySelectorAll('.cell'), document.querySelector('#map')]"
                                   ".map(each => (each.offsetWidth + 1) * (each.offsetHeight + 1))")
    assert [area / whole for area in areas] == pytest.approx(
        [group["size"] / DEMO.stat().st_size for group in groups], abs=0.002)
    assert "Mike Bostock" in page.read_text() and "Permission to use, copy, modify" in page.read_text()


def test_zooming_to_a_method_opens_its_listing_and_going_back_undoes_it(browser, open_treemap):
    open_treemap(DEMO)
    click(browser, ".cell.parent", "Flow")
    assert browser.texts("nav a") == ["All", "Demo", "Demo", "Flow"]
    click(browser, ".cell", "Switch(int, int)")
    assert listing(browser) == naked(DEMO, "Flow.Switch")
    assert browser.texts(".cell.selected")[0].startswith("Switch(int, int) ")
    browser.driver.refresh()
    assert listing(browser) == naked(DEMO, "Flow.Switch")
    browser.find("body").send_keys(Keys.ESCAPE)
    browser.wait_until(lambda: browser.find_all("aside table"))
    click(browser, "nav a", "All")
    browser.driver.back()
    browser.wait_until(lambda: browser.texts("nav a")[-1] == "Flow")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_searching_a_large_image_finds_a_method_in_a_late_chunk(browser, open_treemap, theme):
    image = framework("linux-x64-11.0.0") / "System.Text.Json.dll"
    open_treemap(image, theme=theme)
    browser.screenshot(f"treemap-{theme}")
    lightness = browser.script("return [document.body, document.querySelector('.cell')].map("
                               "each => Number(getComputedStyle(each).backgroundColor.match(/\\d+/)[0]))")
    assert all((each > 128) == (theme == "light") for each in lightness)
    browser.find("body").send_keys("/")
    browser.driver.switch_to.active_element.send_keys("jsonarray CLONE")
    name = "System.Text.Json.Nodes.JsonArray.DeepCloneCore()"
    size = named(document("size", image, "--by", "method"))[name]["size"]
    assert browser.texts("tbody td")[:2] == [name, f"{size:,}"]
    assert browser.find("footer").text.startswith(f"{size:,} bytes")
    assert len(browser.find_all(".cell")) == 3
    click(browser, "tbody a", name)
    assert listing(browser) == naked(image, name)
    browser.screenshot(f"treemap-listing-{theme}")
    browser.find("#search").send_keys(" nothing")
    assert (browser.texts("th")[0], browser.find_all(".cell")) == ("0 found", [])


def test_listings_belong_to_their_methods_across_files_and_with_a_base(browser, open_treemap):
    open_treemap(CAPTURE, SAMPLES / "composite", "--base", DEMO, "--by", "generic")
    for words, arguments in [("shelf.toarray", [CAPTURE, "Shelf.ToArray"]),
                             ("till.label", [SAMPLES / "composite/Shop.r2r.dll", "Till.Label"])]:
        browser.script("const box = document.querySelector('#search'); box.value = arguments[0];"
                       "box.dispatchEvent(new Event('input'))", words)
        (found,) = browser.texts("tbody a")
        click(browser, "tbody a", found)
        assert listing(browser)[0] == naked(*arguments)[0]


def test_a_base_colours_growth(browser, open_treemap):
    open_treemap(DEMO.parent.parent / "net10/Demo.dll", "--base", IL, "--by", "part", "--no-listings")
    colours = dict(browser.script("return [...document.querySelectorAll('.cell')].map(each => "
                                  "[each.firstChild?.data, getComputedStyle(each).backgroundColor.match(/\\d+/g)])"))
    assert int(colours["code"][0]) > int(colours["code"][1]) + 40
    assert len(set(colours["il"])) == 1
    assert "+2,322" in browser.texts("tbody td")


def test_names_stay_text_and_damage_is_shown(browser, open_treemap, tmp_path):
    pe = Pe(DEMO).replace(b"ManyArguments", b"</script><hr>")
    pe.put("II", pe.r2r_section(102), 1 << 30, 1 << 31)
    open_treemap(pe.save(tmp_path / "<hr>.dll"), status=2)
    assert "<hr>.dll: " in browser.texts(".diagnostics li")[0]
    browser.find("#search").send_keys("<hr>")
    click(browser, "tbody a", browser.texts("tbody a")[0])
    assert "Flow.</script><hr>(" in listing(browser)[0]
    assert browser.find_all("hr") == []
