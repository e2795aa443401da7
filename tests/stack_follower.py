"""Follows the stack pointer through a disassembler's text, and compares it with readelf's reading of the frame rules.

It knows what instructions do and nothing of unwind codes. Depths count bytes down from the canonical frame address.
"""

import re
from collections import namedtuple
from functools import cache

from harness import other_tool

# `values` has the registers that point into the frame, with their depths, and `constants` those that hold a number.
# `saved` has the slot of each register that still waits to be restored. `depth` is None once the code has allocated an
# amount that is only known when it runs.
State = namedtuple("State", "depth values constants saved")


class Frame:
    """A State while one instruction changes it."""

    def __init__(self, machine, state):
        self.machine, self.depth = machine, state.depth
        self.values, self.constants, self.saved = map(dict, state[1:])

    def state(self):
        return State(self.depth, *(frozenset(each.items()) for each in (self.values, self.constants, self.saved)))

    def depth_of(self, base, offset):
        depth = self.depth if base == self.machine.sp else self.values.get(base)
        return None if depth is None or offset is None else depth - offset

    def assign(self, register, depth=None):
        self.constants.pop(register, None)
        if register == self.machine.sp:
            self.depth = depth
        elif depth is None or register not in self.machine.followed:
            self.values.pop(register, None)
        else:
            self.values[register] = depth

    def move(self, distance):
        self.depth = self.depth_of(self.machine.sp, distance)

    def store(self, register, depth):
        if re.fullmatch(self.machine.callee_saved, register) and depth is not None:
            self.saved.setdefault(register, depth)

    def load(self, register, depth):
        if self.saved.get(register) == depth:
            self.saved.pop(register, None)
        self.assign(register)

    def push(self, register, size):
        self.move(-size)
        self.store(register, self.depth)

    def pop(self, register, size):
        self.depth = self.saved.get(register) if self.depth is None and self.machine.sp == "esp" else self.depth
        self.load(register, self.depth)
        self.move(size)


class X64:
    sp, word, entry = "rsp", 8, 8
    followed = ("rbp", "r11", "rax")
    callee_saved = r"rb[xp]|r1[2-5]"
    relevant = re.compile(r"p[uo]|\w+ +[re](sp|bp),|lea +\w+,\[[re]sp|call").match
    transfer = re.compile(r"(?:rex\.\w+ )?(j\w+|ret|int3|call)\b *(?:([0-9a-f]+) <)?").match
    stops = ("jmp", "ret", "int3")
    disassembler = ("objdump", "-d", "-M", "intel", "--no-show-raw-insn")

    def step(self, frame, text):
        operation, _, rest = text.partition(" ")
        first, _, second = rest.strip().partition(",")
        if operation == "push":
            frame.push(first, self.word)
        elif operation == "pop":
            frame.pop(first, self.word)
        elif operation in ("add", "sub"):
            amount = int(second, 16) if second.startswith("0x") else None
            frame.assign(first, frame.depth_of(first, amount and (amount if operation == "add" else -amount)))
        elif operation == "lea" and (address := re.fullmatch(r"\[(\w+)([-+]0x\w+)?\]", second)):
            frame.assign(first, frame.depth_of(address[1], int(address[2] or "0", 16)))
        elif operation == "mov":
            frame.assign(first, frame.depth_of(second, 0))
        elif operation not in ("cmp", "test", "call"):
            frame.assign(first)


class X86(X64):
    """A callee pops its own arguments, so after a call the rules are believed if they pop no more than was pushed.
    With a frame pointer, the depth is then unknown until a saved register is popped."""

    sp, word, entry = "esp", 4, 4
    followed = ("ebp", "eax")
    callee_saved = r"eb[xp]|e[sd]i"


class Arm64:
    sp, entry = "sp", 0
    followed = ("x29",)
    callee_saved = r"x(19|2\d|30)|v([89]|1[0-5])"
    relevant = re.compile(r".*\bsp\b|\w+\tx29, |ldp\t\w+, x29").match
    transfer = re.compile(r"(b|b\.\w+|[ct]bn?z|br|ret|brk|blr?)(?:\t|$)(?:.*0x([0-9a-f]+) <)?").match
    stops = ("b", "br", "ret", "brk")
    disassembler = ("llvm-objdump", "-d", "--no-show-raw-insn")

    def step(self, frame, text):
        operation, first, *rest = re.split(r"\t|, ", text.partition(" //")[0].strip())
        if memory := re.fullmatch(r"(ld|st)[rp]\t(.*), \[sp(?:, #(-?\w+))?\](!)?(?:, #(\w+))?", text):
            offset = int(memory[3] or "0", 0)
            for index, register in enumerate(re.sub(r"\bd", "v", memory[2]).split(", ")):
                (frame.load if memory[1] == "ld" else frame.store)(register, frame.depth_of("sp", offset + 8 * index))
            frame.move(offset if memory[4] else int(memory[5] or "0", 0))
        elif operation in ("add", "sub"):
            amount = int(rest[1][1:], 0) if rest[1].startswith("#") else frame.constants.get(rest[1])
            amount = amount and amount << (12 if rest[2:] == ["lsl #12"] else 0)
            frame.assign(first, frame.depth_of(rest[0], amount and (amount if operation == "add" else -amount)))
        elif operation == "mov" and rest[0].startswith("#"):
            frame.constants[first] = int(rest[0][1:], 0)
        elif operation == "mov":
            frame.assign(first, frame.depth_of(rest[0], 0))
        elif not operation.startswith(("st", "cm", "cb", "tb")):
            frame.assign(first)


class Arm32:
    sp, entry = "r13", 0
    followed = ("r9",)
    callee_saved = r"r([4-9]|1[014])|d([89]|1[0-5])"
    relevant = re.compile(r"v?p[uo][sp]|\S+\t(sp|r9), |(ld|st)r\S*\t\w+, \[sp(.*!|\], #)|mov\S*\tr4, #").match
    transfer = re.compile(r"(bx|bkpt|trap|blx?|b(?:[a-z]{2})?|cbn?z|pop(?=.*pc)|mov(?=\tpc))(?:\.w)?(?:\t|$)"
                          r"(?:.*0x([0-9a-f]+) <)?").match
    stops = ("b", "bx", "bkpt", "trap", "pop", "mov")
    disassembler = ("llvm-objdump", "-d", "--no-show-raw-insn", "--triple=thumbv7", "--mattr=+vfp3")

    def step(self, frame, text):
        text = re.sub(r"\b(lr|pc)\b", "r14", text.partition(" @")[0].strip().replace("sp", "r13"))
        operation, *operands = re.findall(r"[-\w]+", text.replace(".w", ""))
        size = 8 if operation.startswith("v") else 4
        if operation.endswith("push") or text.endswith("-4]!"):
            for register in reversed(operands[:1] if operation == "str" else operands):
                frame.push(register, size)
        elif operation.endswith("pop") or (operation == "ldr" and "], #" in text):
            for register in operands[:1] if operation == "ldr" else operands:
                frame.pop(register, size)
        elif operation in ("add", "sub", "addw", "subw"):
            amount = int(operands[-1], 0) if "#" in text else frame.constants.get(operands[-1])
            frame.assign(operands[0], frame.depth_of(operands[-2], amount and (amount if "add" in text else -amount)))
        elif operation.startswith("mov") and "#" in text:
            frame.assign(operands[0])
            frame.constants[operands[0]] = int(operands[1], 0)
        elif operation == "mov":
            frame.assign(operands[0], frame.depth_of(operands[1], 0))
        elif not operation.startswith(("st", "cm", "ts", "cb")):
            frame.assign(operands[0])


MACHINES = {"x64": X64(), "x86": X86(), "arm64": Arm64(), "arm": Arm32()}
RETURN_ADDRESS = {"sp": "x30", "r13": "r14"}


def read_rules(companion, machine):
    """By a function's start: its end, and its rows as (address, columns, cells)."""
    functions = {}
    for entry in other_tool("readelf", "--debug-dump=frames-interp", companion).split("\n\n"):
        if bounds := re.search(r"FDE cie=\w+ pc=(\w+)\.\.(\w+)", entry):
            start, lines = int(bounds[1], 16), entry.strip().split("\n")
            rows = [(int(address, 16), lines[1], cells) for address, cells in (row.split(" ", 1) for row in lines[2:])]
            functions[start] = int(bounds[2], 16), rows or [(start, "LOC CFA", f"{machine.sp}+{machine.entry}")]
    return functions


def without_epilog_rules(functions):
    """What rules for prologs alone would say: the fullest row holds to the end."""
    def fullness(row):
        return row[2].count("c-"), int(row[2].split()[0].partition("+")[2])

    return {start: (end, rows[:rows.index(max(rows, key=fullness)) + 1]) for start, (end, rows) in functions.items()}


def read_code(companion, machine, *options):
    """Each instruction's address and text."""
    listing = other_tool(*machine.disassembler, *options, companion)
    return [(int(address, 16), text) for address, text in re.findall(r"^ +([0-9a-f]+): *\t(.*)", listing, re.MULTILINE)]


def wrong_rules(machine, code, functions):
    """How many instructions were checked, and a description of each at which the rules are wrong."""
    @cache
    def step(state, text):
        frame = Frame(machine, state)
        machine.step(frame, text)
        return frame.state()

    @cache
    def parse(columns, cells):
        cfa, *rules = cells.split()
        names = [RETURN_ADDRESS.get(machine.sp, name) if name == "ra" else name for name in columns.split()[2:]]
        names = [re.sub(r"r(2\d\d)", lambda number: f"d{int(number[1]) - 256}", name) for name in names]
        base, _, depth = cfa.partition("+")
        return base, int(depth), {name: -int(rule[1:]) for name, rule in zip(names, rules) if rule[0] == "c"}

    @cache
    def is_right(state, columns, cells):
        base, depth, slots = parse(columns, cells)
        frame = Frame(machine, state)
        claimed = {name: slot for name, slot in slots.items() if re.fullmatch(machine.callee_saved, name)}
        # On x86, pushing an argument looks like saving a register.
        saves_agree = claimed.items() <= frame.saved.items() if machine.sp == "esp" else claimed == frame.saved
        return (frame.depth_of(base, 0) == depth and slots.get("ra", machine.entry) == machine.entry
                and saves_agree and (state.depth is None or max(slots.values(), default=0) <= state.depth))

    entry = State(machine.entry, frozenset(), frozenset(), frozenset())
    wrong, checked, end, previous, after_call = [], 0, 0, "", False
    for address, text in code:
        if address in functions:
            end, rows = functions[address]
            rows, state, body, waiting, pushed_from = rows[::-1], entry, entry, {}, None
        if address >= end:
            continue
        while rows and rows[-1][0] <= address:
            _, columns, cells = rows.pop()
            verdict = None
        if after_call and state is not None:
            base, depth, _ = parse(columns, cells)
            depth = depth if base == machine.sp and pushed_from <= depth <= (state.depth or 0) else None
            state, verdict = state._replace(depth=depth), None
        if address in waiting:
            arriving = waiting.pop(address)
            if state is not None and not is_right(arriving, columns, cells):
                wrong.append(f"{address:x} {text}, after a branch: {columns.split()[1:]} {cells}, but {arriving}")
            state, verdict = state or arriving, None
        elif state is None:
            # Only a branch from further on, a jump table or a handler leads here.
            state, verdict = body, None
        if verdict is None:
            verdict = is_right(state, columns, cells)
        if not verdict:
            wrong.append(f"{address:x} {text}: {columns.split()[1:]} {cells}, but {state}")
        checked += 1
        if machine.relevant(text):
            # A large amount is first put in a register.
            state = step(state, previous) if "sp, sp, x" in text and previous.startswith("mov\t") else state
            state, verdict = step(state, text), None
        previous, after_call = text, False
        if transfer := machine.transfer(text):
            if transfer[1] == "call" and machine.sp == "esp":
                after_call, pushed_from = True, max(parse(columns, cells)[2].values(), default=machine.entry)
            elif state.depth != machine.entry:
                body = state
            if transfer[2] and transfer[1] not in ("call", "bl"):
                waiting[int(transfer[2], 16)] = state
            if transfer[1] in machine.stops:
                state = None
    return checked, wrong
