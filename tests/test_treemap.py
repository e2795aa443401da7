"""The page of `size`, in a browser."""


import pytest
from selenium.webdriver.common.keys import Keys

from browser import page_writer
from harness import DEMO, SAMPLES, document, framework, text
from pe import Pe
from test_size import CAPTURE, IL, named


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return page_writer("size", tmp_path_factory)


def json_library(version="11.0.0"):
    return framework(f"linux-x64-{version}") / "System.Text.Json.dll"


def labelled(browser, selector, label):
    return browser.find_all(selector)[browser.texts(selector).index(label)]


def results(browser):
    return browser.texts("#groups .name", "title")


def column(browser, number):
    return [int(each.replace(",", "")) for each in browser.texts(f"#groups .number:nth-child({number})")]


def listing(browser):
    return browser.texts("#name") + ["".join(line.split()) for line in browser.texts("#native .row")]


def naked(*arguments):
    title, *lines = text("disasm", "--naked", *arguments).split("\n\n")[0].splitlines()
    return [title[2:].split("    ")[0]] + ["".join(line.split()) for line in lines]


def test_areas_and_the_table_are_the_sizes(browser, page):
    path = page(DEMO, "--by", "type", "--no-listings")
    browser.open(path)
    groups = document("size", DEMO, "--by", "type")["groups"]
    assert column(browser, 2)[:15] == [group["size"] for group in groups[:15]]
    *areas, whole = browser.script("return [...document.querySelectorAll('.cell'), document.querySelector('#map')]"
                                   ".map(each => (each.offsetWidth + 1) * (each.offsetHeight + 1))")
    assert [area / whole for area in areas] == pytest.approx(
        [group["size"] / DEMO.stat().st_size for group in groups], abs=0.002)
    assert "Mike Bostock" in path.read_text() and "Permission to use, copy, modify" in path.read_text()


@pytest.mark.parametrize("has_base", [False, True])
def test_every_table_is_in_the_order_of_the_report(chromium, page, has_base):
    arguments = json_library(), *["--base", json_library("10.0.12")] * has_base
    chromium.open(page(*arguments))
    shown = chromium.driver.execute_async_script("""details.loadAll().then(() => {
        const below = group => childrenOf(group).map(each => [nameOf(each).whole, tree.size[each], below(each)]);
        arguments[0](below(0));
    })""")

    def below(groups, depth):
        groups = [group["groups"][0] if depth == 3 and len(group["groups"]) == 1 else group for group in groups]
        return [[group["name"], group["size"], below(group["groups"], depth + 1)] for group in groups]

    report = document("size", *arguments, "--by", "assembly,namespace,type,definition,method")
    assert shown == below(report["groups"], 0)


def test_zooming_to_a_method_opens_its_listing_and_going_back_undoes_it(browser, page):
    browser.open(page(DEMO))
    browser.click(labelled(browser, ".cell .label", "Flow"))
    assert browser.texts("nav a") == ["All", "Demo", "Demo", "Flow"]
    browser.click(labelled(browser, ".cell .label", "Switch(int, int)"))
    assert listing(browser) == naked(DEMO, "Flow.Switch")
    assert browser.texts(".cell.selected .label") == ["Switch(int, int)"]

    browser.reload()
    assert listing(browser) == naked(DEMO, "Flow.Switch")
    browser.press(Keys.ESCAPE)
    assert not browser.find("article").is_displayed()
    browser.click("nav a")
    assert browser.texts("nav a") == ["All"]
    browser.back()
    assert browser.texts("nav a")[-1] == "Flow"


def test_a_generic_instance_shows_the_chain_that_brought_it_in(chromium, page):
    image = SAMPLES / "composite/Shop.r2r.dll"
    (method,) = document("methods", image, "Shelf<Coin>.Swap", "--why")["methods"]
    chromium.open(page(image))
    chromium.search("shelf coin swap\n")
    chromium.click(".cause summary")
    steps = chromium.texts(".cause .step")
    assert len(steps) > 1 and steps[0].endswith(": compiled in its own right")
    assert all(step["name"] in shown for step, shown in zip(method["chain"], steps, strict=True))


def test_searching_a_large_image_finds_a_method_in_a_late_chunk(browser, page):
    browser.open(page(json_library()))
    browser.screenshot("treemap")
    lightness = browser.script("return getComputedStyle(document.querySelector('.cell')).backgroundColor")
    assert (int(lightness[4:].split(",")[0]) < 128) == browser.is_dark()

    browser.search("jsonarray CLONE")
    name = "System.Text.Json.Nodes.JsonArray.DeepCloneCore()"
    size = named(document("size", json_library(), "--by", "method"))[name]["size"]
    assert (results(browser), column(browser, 2)) == ([name], [size])
    assert browser.texts("#groups .name > *") == ["DeepCloneCore()", "JsonArray"]
    assert browser.find("footer").text.startswith(f"{size:,} bytes") and len(browser.find_all(".cell")) == 3
    browser.press(Keys.ENTER)
    browser.reload()
    assert listing(browser) == naked(json_library(), name) and results(browser) == [name]

    browser.search("add")
    assert set(browser.texts("#groups .member")[:10]) == {"Add"}
    browser.press(" nothing")
    assert (browser.texts(".list-head span")[0], browser.find_all(".cell")) == ("0 found", [])


def test_instances_lie_under_their_method_and_say_what_tells_them_apart(browser, page):
    browser.open(page(json_library()), width=800)
    browser.search("JsonConverter TryWrite")
    browser.click(browser.having("#groups .name", "JsonConverter<T>"))
    assert browser.texts("nav a")[-2:] == ["JsonConverter<T>", "TryWrite(Utf8JsonWriter, in T, JsonSerializerOptions, "
                                           "ref WriteStack)"]
    labels = browser.texts(".cell .label")
    assert {"<JsonElement>", "<bool>", "<__Canon>"} <= set(labels) and len(set(labels)) == len(labels)
    cell = labelled(browser, ".cell .label", "<JsonElement>")
    browser.hover(cell)
    assert "Serialization.JsonConverter<System.Text.Json.JsonElement>.TryWrite(" in browser.texts("footer")[0]
    browser.click(cell)
    assert browser.box("#native")["height"] > 250 and ".JsonElement>" in listing(browser)[0]
    browser.screenshot("treemap-instances")

    browser.press(Keys.ESCAPE)
    assert browser.focused() == "groups"


def test_closing_a_listing_leaves_the_table_where_it_was(browser, page):
    browser.open(page(json_library()))
    browser.search("Utf8JsonWriter\n")
    browser.press(Keys.PAGE_DOWN, Keys.PAGE_DOWN, Keys.PAGE_DOWN, *[Keys.UP] * 14)
    place = browser.texts("#groups", "scrollTop"), browser.texts("#groups .cursor")
    browser.press(Keys.ENTER)
    browser.click("#close")
    assert place[0] != [0] and place == (browser.texts("#groups", "scrollTop"), browser.texts("#groups .cursor"))


def test_the_cell_of_smaller_groups_has_their_size_and_opens_them(browser, page):
    browser.open(page(json_library()))
    cell = browser.having(".cell", "smaller")
    size, _, _, count = (each.replace(",", "") for each in cell.get_attribute("title").split()[:4])
    browser.hover(cell)
    assert browser.texts("footer")[0].startswith(f"{int(size):,} bytes in {count} smaller")
    browser.click(cell)
    browser.reload()
    sizes = [int(each.split()[0].replace(",", "")) for each in browser.script("return tableGroups().map(summaryOf)")]
    assert (sum(sizes), len(sizes)) == (int(size), int(count)) and column(browser, 2)[0] == sizes[0]


def test_a_growth_map_names_its_base_and_ranks_by_growth(browser, page):
    base = json_library("10.0.12")
    browser.open(page(json_library(), "--base", base))
    assert browser.texts("h1") == [f"Size of System.Text.Json.dll against {base}"]
    browser.search("read")
    changes = [abs(each) for each in column(browser, 3)]
    assert changes == sorted(changes, reverse=True) and column(browser, 2) != sorted(column(browser, 2), reverse=True)

    types = document("size", json_library(), "--base", base, "--by", "type")["groups"]
    removed = next(group for group in types if group["size"] == 0)
    browser.search(removed["name"] + "\n")
    assert "removed" in browser.texts("nav span")[0] and browser.find_all(".cell")
    assert f"{removed['growth']:,} since the base" in browser.texts("footer")[0]
    browser.screenshot("treemap-removed")


def test_listings_belong_to_their_methods_across_files_and_with_a_base(chromium, page):
    chromium.open(page(CAPTURE, SAMPLES / "composite", "--base", DEMO, "--by", "generic"))
    for words, arguments in [("shelf.toarray", [CAPTURE, "Shelf.ToArray"]),
                             ("till.label", [SAMPLES / "composite/Shop.r2r.dll", "Till.Label"])]:
        chromium.search(words + "\n")
        assert len(results(chromium)) == 1 and listing(chromium) == naked(*arguments)


def test_a_base_colours_growth(chromium, page):
    chromium.open(page(DEMO.parent.parent / "net10/Demo.dll", "--base", IL, "--by", "part", "--no-listings"))
    colours = dict(chromium.script("return [...document.querySelectorAll('.cell')].map(each => "
                                   "[each.title, getComputedStyle(each).backgroundColor.match(/\\d+/g)])"))
    assert int(colours["code"][0]) > int(colours["code"][1]) + 40
    assert len(set(colours["il"])) == 1
    assert 2322 in column(chromium, 3)


def test_names_stay_text_and_damage_is_shown(browser, page, tmp_path):
    pe = Pe(DEMO).replace(b"ManyArguments", b"</script><hr>")
    pe.put("II", pe.r2r_section(102), 1 << 30, 1 << 31)
    browser.open(page(pe.save(tmp_path / "<hr>.dll"), status=2))
    assert "<hr>.dll: " in browser.texts(".diagnostics li")[0]
    browser.search("/script><hr>\n")
    assert "Flow.</script><hr>(" in listing(browser)[0]
    assert browser.find_all("hr") == []
