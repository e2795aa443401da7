"""Opens our pages in headless Chromium and Firefox. The `browser` fixture gives a Browser of each."""

import os
import shutil
from functools import cache
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from harness import CACHE, run, unavailable

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                  "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
                  "--host-resolver-rules=MAP * ~NOTFOUND"]
# geckodriver turns off updates, safe browsing and remote settings itself.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.newtabpage.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "general.smoothScroll": False,
    # The dark theme, since Chromium has the light one unless it is told otherwise.
    "layout.css.prefers-color-scheme.content-override": 0,
}
WIDE = 1280


def page_writer(command, tmp_path_factory):
    """A function that gives the page of `command` for its arguments, and writes each page once."""
    @cache
    def write(*arguments, status=0):
        path = tmp_path_factory.mktemp(command) / "page.html"
        run(command, *arguments, "--format", "html", "-o", path, status=status)
        return path
    return write


class Browser:
    """Whatever acts on a page waits until it has been drawn."""

    def open(self, path, fragment="", width=WIDE):
        """Loads a file afresh."""
        self.driver.get("about:blank")
        self.resize(width)
        self.driver.get(Path(path).resolve().as_uri() + fragment)
        self.settle()
        self.check_console()

    def resize(self, width):
        if self.script("return innerWidth") != width:
            frame = self.script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
            self.driver.set_window_size(width + frame[0], 800 + frame[1])
            self.wait_until(lambda: self.script("return innerWidth") == width)

    def settle(self):
        self.wait_until(lambda: self.driver.execute_async_script(
            "requestAnimationFrame(() => setTimeout(() => arguments[0](document.body.ariaBusy !== 'true')))"))

    def check_console(self):
        errors = self.errors()
        assert errors == []

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def having(self, selector, part):
        """The first element whose text has that in it."""
        found = self.script("return [...document.querySelectorAll(arguments[0])].find("
                            "each => each.textContent.includes(arguments[1]))", selector, part)
        assert found is not None, f"no {selector} has {part}"
        return found

    def texts(self, selector, what="textContent"):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(each => each[arguments[1]])",
                           selector, what)

    def box(self, target):
        return self.script("return arguments[0].getBoundingClientRect().toJSON()", self.element(target))

    def element(self, target):
        return self.find(target) if isinstance(target, str) else target

    def pointing_at(self, target):
        """Near its start, where a label is, and no part of it that is out of sight."""
        element = self.element(target)
        x, y = self.script("""arguments[0].scrollIntoView({block: "nearest", inline: "start"});
            const box = arguments[0].getClientRects()[0];
            return [box.x + Math.min(box.width / 2, 12), box.y + Math.min(box.height / 2, 8)]""", element)
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(int(x), int(y))
        return actions

    def hover(self, target):
        self.pointing_at(target).perform()

    def click(self, target):
        self.pointing_at(target).click().perform()
        self.settle()

    def press(self, *keys):
        """Types wherever the keyboard is."""
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.settle()

    def search(self, words):
        self.script("document.activeElement.blur()")
        self.press("/", words.replace("\n", Keys.ENTER))

    def choose(self, selector, label):
        self.having(f"{selector} option", label).click()
        self.settle()

    def focused(self):
        return self.script("return document.activeElement.closest('[id]')?.id")

    def stored_address(self):
        """A page stores small changes on a timer, which a longer one comes after."""
        return self.driver.execute_async_script("setTimeout(() => arguments[0](location.hash), 100)")

    def back(self):
        before = self.stored_address()
        self.script("history.back()")
        self.wait_until(lambda: self.script("return location.hash") != before)
        self.settle()

    def reload(self):
        self.stored_address()
        self.driver.refresh()
        self.settle()

    def wait_until(self, condition):
        return WebDriverWait(self.driver, 30, poll_frequency=0.02).until(lambda _: condition())

    def is_dark(self):
        return self.script("return getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"

    def screenshot(self, name):
        """Saves NAME-BROWSER.png in the folder that R2RSCOPE_SCREENSHOTS names, if that is set."""
        if folder := os.environ.get("R2RSCOPE_SCREENSHOTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            self.driver.save_screenshot(str(Path(folder, f"{name}-{self.driver.name}.png")))


class Chromium(Browser):
    def __init__(self, folder):
        chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
        if chromium is None or chromedriver is None:
            unavailable("chromium and chromedriver are not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        # Chromium's sandbox refuses to start as root.
        for flag in [*CHROMIUM_FLAGS, f"--user-data-dir={folder}", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=webdriver.chrome.service.Service(chromedriver), options=options)

    def errors(self):
        """Since the last call: exceptions, and whatever the page's policy refused."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]


class Firefox(Browser):
    def __init__(self, folder):
        firefox = shutil.which("firefox-esr")
        geckodriver = shutil.which("geckodriver", path=f"{CACHE}/tools/geckodriver/bin:{os.environ['PATH']}")
        if firefox is None or geckodriver is None:
            unavailable("firefox-esr or geckodriver is not installed; scripts/fetch-corpus needs micromamba for that")
        options = webdriver.FirefoxOptions()
        options.binary_location = firefox
        options.add_argument("-headless")
        for name, value in FIREFOX_PREFERENCES.items():
            options.set_preference(name, value)
        self.log = Path(folder, "log")
        self.log_read = 0
        home = {"HOME": str(folder), "TMPDIR": str(folder), "MOZ_CRASHREPORTER_DISABLE": "1"}
        service = webdriver.firefox.service.Service(geckodriver, log_path=str(self.log), env={**os.environ, **home})
        self.driver = webdriver.Firefox(service=service, options=options)

    def errors(self):
        """Since the last call: exceptions in our pages."""
        lines = self.log.read_text(errors="replace").splitlines()
        new, self.log_read = lines[self.log_read:], len(lines)
        return [line for line in new if line.startswith("JavaScript error: file:")]


BROWSERS = {"chromium": Chromium, "firefox": Firefox}
