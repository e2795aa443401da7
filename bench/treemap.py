#!/usr/bin/python3
"""Times how long a whole framework's treemap takes to open in each browser, and to search it and open a listing."""

import importlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from inputs import ROOT, TOOL, corelib

RUNS = 5

# Each gives the milliseconds until the frame with its result has been drawn. Opening counts from the navigation.
DRAWN = """
const done = arguments[0], start = {start};
{action};
(function poll() {{
  requestAnimationFrame({ready} ? () => setTimeout(() => done(performance.now() - start)) : poll);
}})();
"""
SETTLED = "document.body.ariaBusy === 'false'"
STEPS = {
    "Opening": DRAWN.format(start="0", action="", ready="document.querySelector('.cell')"),
    "Searching": DRAWN.format(start="performance.now()", ready=SETTLED, action="""
        document.querySelector('#search').value = 'version compareto';
        document.querySelector('#search').dispatchEvent(new Event('input'))"""),
    "Showing a listing": DRAWN.format(start="performance.now()", ready=SETTLED,
                                      action="document.querySelector('#groups .name').click()"),
}


def measure(browser: Any, page: Path) -> None:
    times: dict[str, list[float]] = {step: [] for step in STEPS}
    browser.resize(1280)
    for _ in range(RUNS):
        browser.driver.get("about:blank")
        browser.driver.get(page.as_uri())
        for step, script in STEPS.items():
            times[step].append(browser.driver.execute_async_script(script))
    for step, measured in times.items():
        print(f"  {step}: median {statistics.median(measured):.0f} ms, slowest {max(measured):.0f} ms")


def main() -> None:
    sys.path.append(str(ROOT / "tests"))
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "framework.html")
        subprocess.check_call([TOOL, "size", corelib("linux-x64-11.0.0").parent, "--format", "html", "-o", page])
        print(f"The page: {page.stat().st_size / 1e6:.1f} MB")
        for name, start in importlib.import_module("browser").BROWSERS.items():
            print(name)
            browser = start(Path(tempfile.mkdtemp(dir=scratch)))
            try:
                measure(browser, page)
            finally:
                browser.driver.quit()


if __name__ == "__main__":
    main()
