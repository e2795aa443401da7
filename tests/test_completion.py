"""Presses Tab in real shells."""

import os
import shutil

import pexpect
import pytest

from harness import BUILD, DEMO, ROOT, text
from native_tools import require
from pe import Pe

SHELLS = {
    "bash": (["--norc", "--noprofile"], f"source '{ROOT}/completions/r2rscope.bash'"),
    "zsh": (["-f"], f"bindkey -e; fpath+=('{ROOT}/completions'); autoload -U compinit; compinit -u -D"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_commands_options_files_and_methods(name, tmp_path):
    require(name)
    shutil.copy(DEMO, tmp_path / "My App.dll")
    hostile = Pe(DEMO)
    hostile.data = hostile.data.replace(b"Regions\0", b"R;$(>x)\0")
    hostile.save(tmp_path / "Hostile.dll")
    options, setup = SHELLS[name]
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "xterm"}
    with pexpect.spawn(name, options, cwd=tmp_path, env=environment, encoding="utf-8", timeout=60) as shell:
        shell.sendline(setup)
        for typed, words in [
            ("disa\t--synt\tat\t", "disasm|--syntax|att"),
            ("disasm My\tBag.Cou\t", "disasm|My App.dll|Bag.Count"),
            ("dump --jobs 1 ~/My\\ App.dll --raw Dem\tFlo\tReg\t",
             f"dump|--jobs|1|{tmp_path}/My App.dll|--raw|Demo.Flow.Regions"),
            ("methods Hostile.dll Flow.R\t", "methods|Hostile.dll|Flow.R;$(>x)"),
        ]:
            # Ctrl-A goes back, to have the words printed and not run.
            shell.sendline(f"r2rscope {typed}\x05; echo\x01printf '|%s' ")
            shell.expect(r"\|r2rscope\|(.*?)\r\n")
            assert shell.match[1] == words
    assert not (tmp_path / "x").exists()


def test_names_are_offered_a_part_at_a_time():
    assert text("complete", "disasm", DEMO, "").split()[:1] == ["Demo."]
    assert {"Bag..ctor", "Bag.Count"} <= set(text("complete", "cfg", DEMO, "Bag.").split())
    assert text("complete", "disasm", "/dev/stdin", "") == text("complete", "disasm", ROOT / "LICENSE", "") == ""
