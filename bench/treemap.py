#!/usr/bin/python3
"""Times how long CoreLib's treemap takes to open in headless Chromium, and then to search it and open a listing."""

import importlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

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
STEPS = {
    "Opening": DRAWN.format(start="0", action="", ready="document.querySelector('.cell')"),
    "Searching": DRAWN.format(start="performance.now()", ready="true", action="""
        document.querySelector('#search').value = 'version.compareto';
        document.querySelector('#search').dispatchEvent(new Event('input'))"""),
    "Showing a listing": DRAWN.format(start="performance.now()", action="document.querySelector('tbody a').click()",
                                      ready="document.querySelector('aside pre')"),
}


def main() -> None:
    sys.path.append(str(ROOT / "tests"))
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "CoreLib.html")
        subprocess.check_call([TOOL, "size", corelib("linux-x64-11.0.0"), "--format", "html", "-o", page])
        print(f"The page: {page.stat().st_size / 1e6:.1f} MB")
        browser = importlib.import_module("browser").Browser(Path(scratch, "profile"))
        times: dict[str, list[float]] = {step: [] for step in STEPS}
        try:
            for _ in range(RUNS):
                browser.open(page)
                for step, script in STEPS.items():
                    times[step].append(browser.driver.execute_async_script(script))
        finally:
            browser.driver.quit()
    for step, measured in times.items():
        print(f"{step}: median {statistics.median(measured):.0f} ms, slowest {max(measured):.0f} ms")


if __name__ == "__main__":
    main()
