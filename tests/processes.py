"""Keeps a program waiting, and dumps it."""

import os
import resource
import subprocess
from contextlib import contextmanager

from harness import other_tool
from runtimes import installed_host


@contextmanager
def held(*command, cwd=None, **settings):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=cwd,
                          env=os.environ | settings, preexec_fn=allow_cores) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def dump(process, path, kind):
    (createdump,) = installed_host().parent.glob("shared/Microsoft.NETCore.App/11.*/createdump")
    other_tool(createdump, kind, "--name", path, process.pid)
    return path
