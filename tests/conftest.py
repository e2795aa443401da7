import os
import shutil
import subprocess

import pytest

pytest.register_assert_rewrite("browser", "harness", "native_tools")

from browser import BROWSERS  # noqa: E402
from harness import ROOT, other_tool, unavailable  # noqa: E402
from native_tools import build_call_tree, private_environment  # noqa: E402
from web_app import build_web_app  # noqa: E402


@pytest.fixture(scope="session")
def mapped_samples(tmp_path_factory):
    """The samples compiled afresh, each with the compiler's own map file beside it."""
    if shutil.which("dotnet") is None:
        unavailable("the .NET SDK is not installed")
    folder = tmp_path_factory.mktemp("samples")
    other_tool(ROOT / "scripts/make-samples", folder, env={**os.environ, "MAPS": "1"})
    return folder


@pytest.fixture(scope="session")
def call_tree(tmp_path_factory):
    return build_call_tree(tmp_path_factory.mktemp("call-tree"))


@pytest.fixture(scope="session")
def web_dll(tmp_path_factory):
    return build_web_app(tmp_path_factory)


@pytest.fixture(scope="session")
def tool_environment(tmp_path_factory):
    """With a home folder of its own, in which the tests of perf and the debuggers share companions."""
    return private_environment(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def core(call_tree, tool_environment, tmp_path_factory):
    """The runtime's own dump, of a copy of the app that lies beside it."""
    folder = shutil.copytree(call_tree.parent, tmp_path_factory.mktemp("core") / "an app")
    settings = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpName": str(folder.parent / "core")}
    subprocess.run(["dotnet", folder / "App.dll", "crash"], env={**tool_environment, **settings}, capture_output=True,
                   cwd=folder)
    return folder.parent / "core"


@pytest.fixture(scope="session")
def browser_named(tmp_path_factory):
    """Each worker starts one of a kind, when it first needs it."""
    started = {}

    def start(name):
        if name not in started:
            started[name] = BROWSERS[name](tmp_path_factory.mktemp(name))
        return started[name]

    yield start
    for each in started.values():
        each.driver.quit()


@pytest.fixture(params=BROWSERS)
def browser(browser_named, request):
    """The test fails if its pages leave an error in the console."""
    yield browser_named(request.param)
    browser_named(request.param).check_console()


@pytest.fixture
def chromium(browser_named):
    """For a test of a page's data, which one browser shows as well as two."""
    yield browser_named("chromium")
    browser_named("chromium").check_console()


def pytest_collection_modifyitems(items):
    """Workers take long runs of tests at first and short ones at the end, so the slow ones are shared only if last."""
    items.sort(key=lambda item: item.path.name == "test_corpus.py")
