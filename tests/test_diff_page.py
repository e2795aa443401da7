"""The page of `diff`, in a browser, on releases of the framework."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from harness import document, framework, run, text

METRICS = ["size", "prolog-size", "instructions", "gc-size", "debug-size", "bounds", "variables"]
METRICS_ON_REQUEST = ["allocations", "boxes", "bounds-checks", "indirect-calls"]
NUMBERS = re.compile(r" +(\d+) +(\d+) +([-+]?\d+) +([-+][\d.]+%)? +(.*)")
# Chooses each ranking as a user does, and reads every row of it with the function that draws them.
RANKINGS = """
const done = arguments[0], rankings = {}, show = List.prototype.show;
const rows = {};
List.prototype.show = function (key, items, chosen) {
  rows[this.element.id] = items;
  show.call(this, key, items, chosen);
};
(async () => {
  for (const [select, id, cells] of [[othersChoice, "files", otherCells], [rankingChoice, "methods", methodCells]]) {
    for (const {value, text} of [...select.options]) {
      select.value = value;
      select.onchange();
      await address.redraw();
      rankings[text] = rows[id].map(item => {
        const row = div("", ...cells(item));
        const change = row.querySelector(".change")?.textContent.replaceAll(",", "") ?? null;
        return [row.querySelector(".name").title, change];
      });
      if (id === "methods" && !document.querySelector(".sides")) {
        rankings[text] = "opens without a listing";
      }
    }
  }
  List.prototype.show = show;
  done(rankings);
})();
"""


def folders(parent, *names):
    for version in ("10.0.12", "11.0.0"):
        (parent / version).mkdir()
        for name in names:
            (parent / version / name).symlink_to(framework(f"linux-x64-{version}") / name)
    return parent / "10.0.12", parent / "11.0.0"


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    return folders(tmp_path_factory.mktemp("sides"), "System.Collections.dll", "System.Collections.Concurrent.dll",
                   "System.Linq.Queryable.dll")


@pytest.fixture(scope="module")
def page(sides):
    path = sides[0].with_name("diff.html")
    run("diff", *sides, "--max-growth=-50%", "--format", "html", "-o", path, status=1)
    return path


def name(browser):
    return browser.texts("#name")[0]


def rankings_in(report):
    """By title, the name and the change of each row. A method's name is without its file."""
    rankings = {}
    for block in report.split("\n\n")[3:]:
        title, *lines = block.splitlines()
        rows = []
        for line in lines:
            numbers = NUMBERS.fullmatch(line)
            row_name, change = (numbers[5], numbers[3]) if numbers else (line.strip(), None)
            rows.append([row_name.split(".dll: ", 1)[-1] if title.startswith("Method") else row_name, change])
        if rows:
            rankings[re.sub(r"( \(top .*)?:$", "", title)] = rows
    return rankings


@pytest.mark.parametrize("metric", METRICS + METRICS_ON_REQUEST)
def test_each_ranking_is_that_of_the_text(chromium, sides, page, metric, tmp_path):
    if metric in METRICS_ON_REQUEST:
        page = tmp_path / "diff.html"
        run("diff", *sides, "--metric", metric, "--format", "html", "-o", page, status=1)
    chromium.open(page, f"#metric={metric}")
    shown = {title.rsplit(" (", 1)[0]: rows for title, rows in chromium.driver.execute_async_script(RANKINGS).items()}
    report = text("diff", *sides, "--metric", metric, "--top", "all", status=1)
    expected = rankings_in(report)
    # The text has a ranking by percentage only if it shows less than the whole.
    for title in [each for each in shown if each.endswith("by percentage")]:
        rows = shown.pop(title)
        if len(rows) > 1:
            top = rankings_in(text("diff", *sides, "--metric", metric, "--top", len(rows) - 1, status=1))
            assert rows[:-1] == top[title]
    assert shown == expected and {"Methods added", "Methods removed"} < shown.keys()

    totals, sentences = report.split("\n\n")[1:3]
    assert chromium.texts("#summary p:not(.over)") == sentences.splitlines()
    *_, in_both = (NUMBERS.fullmatch(line) for line in totals.splitlines()[1:])
    assert [cell.replace(",", "") for cell in chromium.texts("#totals tr:last-child td")] == [
        in_both[5], in_both[1], in_both[2], in_both[3], in_both[4] or ""]
    if metric == "debug-size":
        changed = len(document("diff", *sides, status=1)["changed"])
        assert int(re.search(r"Methods: (\d+)", sentences)[1]) > changed, "some differ in that alone"


def test_the_sides_are_those_of_the_listing(browser, sides, page):
    browser.open(page)
    assert "over the budget" in browser.find("p.over").text
    (method,) = document("diff", *sides, "SortedSet<__Canon>.BreadthFirstTreeWalk", status=1)["changed"]
    browser.search("SortedSet<__Canon>.BreadthFirstTreeWalk\n")
    assert name(browser) == method["name"] and browser.find_all(".sides mark") and browser.find_all(".fold")
    browser.screenshot("diff")
    browser.script("document.querySelectorAll('.fold button').forEach(each => each.click())")
    for column, other_mark in (("first", "+"), ("last", "-")):
        assert browser.texts(f".sides td:{column}-child:not(.gap)") == [
            line[1:] for line in method["listing"] if line[0] != other_mark]


@pytest.mark.parametrize("width", [1280, 800])
def test_a_file_shows_its_methods_and_the_address_keeps_the_view(browser, page, width):
    browser.open(page, width=width)
    first = name(browser)
    browser.click("#files .name")
    (file,) = browser.texts("#files [aria-selected=true] .name")
    assert all(each.endswith(file) for each in browser.texts("#methods .owner"))
    assert browser.box("#methods [role=option]")["bottom"] < browser.box("nav")["bottom"] and browser.find_all(".sides")
    browser.back()
    assert name(browser) == first

    browser.choose("#metric", "Debug info size")
    browser.choose("#file", "System.Collections.dll")
    browser.search("ADD")
    assert browser.texts("#methods .member")[0] == "Add"
    browser.press(Keys.DOWN, Keys.DOWN)
    assert name(browser) == browser.texts("#methods .name", "title")[1]
    parts = "#name, #summary, .sides, #methods [aria-selected=true]"
    view = browser.texts(parts), browser.texts("input, select", "value")
    browser.reload()
    assert view == (browser.texts(parts), browser.texts("input, select", "value"))
    assert browser.box("#listing")["height"] > 300


def test_a_page_without_room_for_every_listing_has_those_that_come_first(chromium, tmp_path):
    sides = folders(tmp_path, "System.Linq.dll", "System.Text.Json.dll", "System.Linq.Parallel.dll",
                    "System.Linq.Expressions.dll", "System.Web.HttpUtility.dll")
    run("diff", *sides, "--format", "html", "-o", tmp_path / "diff.html", status=1)
    chromium.open(tmp_path / "diff.html")
    unlisted, opened = chromium.driver.execute_async_script("""(async () => {
        const opened = [];
        for (const file of ["", ...data.files]) {
            for (const {summary} of data.metrics) {
                for (const {methods: rows = []} of (await unpack(summary)).rankings) {
                    const first = rows.find(method => file === "" || factsOf(method).file === file);
                    opened.push(...first === undefined ? [] : [factsOf(first).listing >= 0]);
                }
            }
        }
        arguments[0]([methods.filter((_, method) => factsOf(method).listing < 0).length, opened]);
    })()""")
    assert unlisted > 5000 and len(opened) > 150 and all(opened)
