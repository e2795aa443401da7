"""The page of `profile`, in a browser, against the text reports of the same capture."""

import collections
import os
import re

import pytest
from selenium.webdriver.common.keys import Keys

from harness import ROOT, document, run, text
from runtimes import compile_program
from test_profile import BOTH, HEAVY, LIGHT, stacks_of


def page_of(capture):
    run("profile", capture, "--source-map", ROOT / "tests/programs", "--format", "html", "-o",
        capture.with_suffix(".html"))
    return capture.with_suffix(".html")


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    run("profile", "--save", folder / "split.capture", "-o", os.devnull, "--frequency", 1999, "--", "dotnet",
        compile_program("Split", folder), 1.5)
    return folder / "split.capture"


@pytest.fixture(scope="module")
def page(split):
    return page_of(split)


@pytest.fixture(scope="module")
def stacks(split):
    """Each is the thread's name, the frames' names from the outermost, and the samples."""
    return [(names[0], names[1:], count) for names, count in stacks_of(split)]


def frames(browser):
    """Of those that are drawn, from the top."""
    return browser.script("""return [...document.querySelectorAll("#flames g")].map(frame => ({
        top: frame.getBoundingClientRect().top, width: Number(frame.querySelector("rect").getAttribute("width")),
        title: frame.querySelector("title").textContent, label: frame.querySelector("div").textContent,
        kind: frame.dataset.kind, classes: [...frame.classList], rect: frame.querySelector("rect")}))
        .sort((left, right) => left.top - right.top || right.width - left.width)""")


def frame(browser, name):
    return max((each for each in frames(browser) if each["title"].endswith(name)), key=lambda each: each["width"])


def samples_in(drawn):
    return int(re.search(r"([\d,]+) sample", drawn["title"])[1].replace(",", ""))


def total_of(stacks, name):
    return sum(count for _, names, count in stacks if any(each.removesuffix("_[i]") == name for each in names))


def test_inlinees_are_marked_frames_as_wide_as_their_samples(browser, page, stacks):
    browser.open(page)
    root, both, heavy, light = frames(browser)[0], *(frame(browser, name) for name in (BOTH, HEAVY, LIGHT))
    assert samples_in(root) == sum(count for *_, count in stacks)
    for name, drawn in (BOTH, both), (HEAVY, heavy), (LIGHT, light):
        assert samples_in(drawn) == total_of(stacks, name)
        assert drawn["width"] / root["width"] == pytest.approx(samples_in(drawn) / samples_in(root), abs=0.005)
    assert heavy["top"] == light["top"] > both["top"]
    assert [(each["kind"], each["label"]) for each in (both, heavy)] == [
        ("managed", "Program.Both"), ("inlined", "Program.Heavy (inlined)")]
    assert "Apache License" in page.read_text()


@pytest.mark.parametrize("width", [1280, 800])
def test_a_click_opens_the_code_with_the_shares_of_the_listing(browser, page, split, width):
    browser.open(page, width=width)
    browser.click(frame(browser, LIGHT)["rect"])
    assert browser.texts("#name") == [LIGHT] and "Program.Both" in browser.texts("#body option")[0]
    assert frame(browser, LIGHT)["width"] == pytest.approx(frames(browser)[0]["width"], abs=1)
    listed = re.findall(r"^ *([\d.]+%) +[0-9a-f]{8} ", text("disasm", split, BOTH), re.MULTILINE)
    assert [each for each in browser.texts("#native .share") if each] == listed and listed

    def share(selector):
        return sum(float(each[:-1] or 0) for each in browser.texts(f"{selector} .share"))

    profile = document("profile", split)
    body = profile["bodies"][0]["self"]
    light = next(each["self"] for each in profile["functions"] if each["name"] == LIGHT)
    assert share("#native .marked") == pytest.approx(100 * light / body, abs=0.5)
    call = browser.having("#source .row", "Light(state, rounds)").text
    assert float(call.split("%")[0]) == pytest.approx(100 * light / body, abs=0.5)
    assert share("#il") == pytest.approx(100, abs=1) and browser.box("#native")["height"] > 250
    browser.screenshot(f"profile-{width}")

    view = browser.texts("#name, .marked, #flames title")
    browser.reload()
    assert browser.texts("#name, .marked, #flames title") == view
    browser.back()
    assert not browser.find("article").is_displayed() and frame(browser, HEAVY)


def test_a_line_opens_pinned_with_its_share(browser, page, split):
    profile = document("profile", split)
    line = profile["lines"][0]
    browser.open(page)
    browser.choose("#ranking", "Lines")
    browser.click("#functions .name")
    share, number, *_ = browser.wait_until(lambda: browser.texts("#source .cursor"))[0].split()
    assert int(number) == line["line"]
    assert float(share[:-1]) == pytest.approx(100 * line["self"] / profile["bodies"][0]["self"], abs=0.051)


def test_search_inversion_and_threads(browser, page, stacks):
    everything = sum(count for *_, count in stacks)
    browser.open(page)
    browser.search("program HEAVY")
    assert [each["title"].split(": ")[1] for each in frames(browser) if "found" in each["classes"]] == [HEAVY]
    found = float(browser.texts("footer")[0].split("% of the samples")[0])
    assert found == pytest.approx(100 * total_of(stacks, HEAVY) / everything, abs=0.051)
    assert browser.texts("#functions .name", "title") == [HEAVY]

    browser.click("#inverted")
    browser.reload()
    root, first = frames(browser)[:2]
    assert first["title"].endswith(HEAVY) and "found" in first["classes"] and frame(browser, BOTH)["top"] > first["top"]
    assert samples_in(first) == sum(count for _, names, count in stacks if names[-1] == f"{HEAVY}_[i]")

    by_thread = collections.Counter()
    for thread, _, count in stacks:
        by_thread[thread] += count
    shown = collections.Counter()
    for option in browser.find_all("#thread option")[1:]:
        option.click()
        browser.settle()
        shown[re.fullmatch(r"\S+ (.*) \d+", option.text)[1]] += samples_in(frames(browser)[0])
    assert shown == by_thread and samples_in(root) == everything


def test_the_keyboard_walks_the_flames(browser, page):
    browser.open(page)
    while browser.focused() != "flames":
        browser.press(Keys.TAB)
    browser.press(*[Keys.DOWN] * 40)
    while not browser.texts("footer")[0].endswith(HEAVY):
        browser.press(Keys.UP)
    browser.press(Keys.RIGHT, Keys.ENTER)
    assert browser.texts("#name") == [LIGHT]
    browser.press(Keys.ESCAPE, Keys.ESCAPE)
    assert not browser.find("article").is_displayed()
    assert frame(browser, BOTH)["width"] == pytest.approx(frames(browser)[0]["width"], abs=1) and frame(browser, HEAVY)


def test_each_ranking_is_that_of_the_text(chromium, page, split):
    chromium.open(page)
    shown = chromium.script("""return profile.rankings.map(({rows}) => rows.map(row => {
        const cells = div("", ...rowCells(row));
        return [[...cells.querySelectorAll(".number")].map(each => each.textContent),
                cells.firstChild.title || cells.firstChild.textContent];
    }))""")
    summary, kinds, own, total, lines, *_ = text("profile", split, "--top", "all").split("\n\n")
    assert chromium.texts("#summary") == [summary]
    for rows, table in zip(shown, (own, total, lines, kinds), strict=True):
        expected = [line for line in table.splitlines() if "%" in line]
        assert len(rows) == len(expected) > 0
        for (shares, name), line in zip(rows, expected):
            assert line.split()[:len(shares)] == shares and name in line


def test_names_stay_text(browser, split, tmp_path):
    marked = tmp_path / "<b>.capture"
    marked.write_bytes(split.read_bytes().replace(b"Program.Heavy", b"<i></script>y"))
    browser.open(page_of(marked))
    browser.click(frame(browser, "Split.<i></script>y(ulong, int)")["rect"])
    assert "<i></script>y" in browser.texts("#name")[0] and "<b>.capture" in browser.driver.title
    assert browser.find_all("b, i") == []
