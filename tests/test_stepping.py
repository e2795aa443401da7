"""Single-steps a real process, and checks the companions' unwind rules, as readelf reads them, against a shadow stack.

R2RSCOPE_STEPS=4000000 makes a long run of it; `-s` shows what was reached.
"""

import ctypes
import os
import re
import signal
import struct
from bisect import bisect_right
from collections import Counter

from harness import other_tool, text
from native_tools import running

STEPS = int(os.environ.get("R2RSCOPE_STEPS", 60000))
SINGLE_STEP, GET_REGISTERS, ATTACH = 9, 12, 16
# The start of the kernel's user_regs_struct.
REGISTERS = "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs flags rsp".split()
CALLEE_SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")


class Rules:
    def __init__(self, companion):
        self.text = other_tool("readelf", "--debug-dump=frames-interp,no-follow-links", companion)
        self.entries = sorted((int(found[1], 16), int(found[2], 16), found.end())
                              for found in re.finditer(r"pc=(\w+)\.\.(\w+)\n", self.text))

    def at(self, rva):
        start, end, position = self.entries[bisect_right(self.entries, (rva + 1,)) - 1]
        assert start <= rva < end, f"no rules for {rva:#x}"
        lines = self.text[position:self.text.index("\n\n", position - 1)].splitlines()
        if not lines:
            return {"CFA": "rsp+8", "ra": "c-8"}
        rows = [line.split() for line in lines[1:] if int(line.split()[0], 16) <= rva]
        return dict(zip(lines[0].split(), rows[-1]))


class Tracee:
    def __init__(self, pid):
        self.pid, self.signal = pid, 0
        self.ptrace = ctypes.CDLL(None, use_errno=True).ptrace
        self.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
        self.buffer = (ctypes.c_uint64 * 27)()
        assert self.ptrace(ATTACH, pid, None, None) == 0, os.strerror(ctypes.get_errno())
        os.waitpid(pid, 0)
        self.memory = open(f"/proc/{pid}/mem", "rb", buffering=0)

    def step(self):
        assert self.ptrace(SINGLE_STEP, self.pid, None, self.signal) == 0
        stopped_by = os.WSTOPSIG(os.waitpid(self.pid, 0)[1])
        self.signal = 0 if stopped_by == signal.SIGTRAP else stopped_by
        assert self.ptrace(GET_REGISTERS, self.pid, None, self.buffer) == 0
        return dict(zip(REGISTERS, self.buffer))

    def word(self, address):
        return struct.unpack("<Q", os.pread(self.memory.fileno(), 8, address))[0]


def faults(row, now, entry, tracee):
    """`entry` has the registers just after the call that made this frame."""
    register, offset = row["CFA"].split("+")
    cfa = now[register] + int(offset)
    if cfa != entry["rsp"] + 8 or tracee.word(cfa + int(row["ra"][1:])) != entry["return"]:
        yield "return address"
        return
    for name in CALLEE_SAVED:
        rule = row.get(name)
        if rule is None and now[name] != entry[name]:
            yield f"{name} is not kept"
        if rule and rule.startswith("c-") and (cfa + int(rule[1:]) < now["rsp"] or
                                               tracee.word(cfa + int(rule[1:])) != entry[name]):
            yield f"{name} is not where it was saved"


def test_unwind_rules_agree_with_a_shadow_stack(call_tree, tool_environment):
    with running(call_tree, "mixed", 2**31 - 1, env=tool_environment) as process:
        located = re.findall(r"--file '(.*)' --slide (\w+)", text("locate", "--pid", process.pid, env=tool_environment))
        companions = {int(base, 16): path for path, base in located}
        with open(f"/proc/{process.pid}/maps") as maps:
            code = [range(int(start, 16), int(end, 16))
                    for start, end in re.findall(r"(\w+)-(\w+) r-xp .*\.dll$", maps.read(), re.M)]
        rules, rows, shadow, wrong = {}, {}, [], Counter()
        checked = wrong_when_late = 0
        tracee = Tracee(process.pid)
        before, last_row = tracee.step(), None
        for _ in range(STEPS):
            now = tracee.step()
            pc = now["rip"]
            while shadow and shadow[-1]["rsp"] < now["rsp"]:
                shadow.pop()
            if now["rsp"] == before["rsp"] - 8 and not 0 < pc - before["rip"] < 8:
                if 0 < (pushed := tracee.word(now["rsp"])) - before["rip"] <= 8:
                    shadow.append({**now, "return": pushed})
            if pc not in rows:
                rows[pc] = None
                if any(pc in each for each in code):
                    base = max(each for each in companions if each <= pc)
                    rules[base] = rules.get(base) or Rules(companions[base])
                    rows[pc] = rules[base].at(pc - base)
            if rows[pc] and shadow:
                checked += 1
                wrong.update((hex(pc), fault) for fault in faults(rows[pc], now, shadow[-1], tracee))
                # Rules that take effect one instruction late show that the check can fail.
                if last_row and last_row != rows[pc]:
                    wrong_when_late += "return address" in faults(last_row, now, shadow[-1], tracee)
            before, last_row = now, rows[pc]
    print(f"{STEPS} steps, {checked} checked, at {sum(map(bool, rows.values()))} instructions of {len(rules)} images; "
          f"{sum(wrong.values())} wrong; {wrong_when_late} wrong if the rules are one instruction late")
    assert not wrong
    assert checked > STEPS / 10 and wrong_when_late > 100
