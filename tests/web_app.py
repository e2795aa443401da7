"""The ASP.NET app of tests/programs/web, whose Program.cs lists what it can be told."""

import fcntl
import os
import subprocess

from harness import ROOT, other_tool, sdk_folder


def shared_folder(tmp_path_factory):
    """One for all the workers of a run."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


def build_web_app(tmp_path_factory):
    sdk_folder()
    folder = shared_folder(tmp_path_factory) / "web"
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "Web.dll").exists():
            other_tool("dotnet", "build", ROOT / "tests/programs/web", "--configuration", "Release", "--output", folder,
                       "--disable-build-servers", "--artifacts-path", folder.with_name("web-artifacts"))
    return folder / "Web.dll"


class WebApp:
    """Runs `command`, which starts the app, with those settings added to the environment."""

    def __init__(self, *command, **settings):
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, env=os.environ | {key: str(each) for key, each in settings.items()})
        self.pid = self.process.pid
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:")

    def tell(self, line):
        """The number of requests answered so far, or None if the app has ended."""
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        return int(answer) if answer else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
