"""x86: its GC info against the instructions as objdump reads them, and what the listing makes of it."""

import re
from types import SimpleNamespace

import pytest

from harness import CORELIB, SAMPLES, document, framework, only_method, other_tool, run, text
from objdump import instructions_by_objdump
from pe import Pe

WITH_FUNCLETS = SAMPLES / "win-x86/Demo.dll"
WITHOUT_FUNCLETS = SAMPLES / "win-x86-net9/Demo.dll"
both_samples = pytest.mark.parametrize("image", [WITH_FUNCLETS, WITHOUT_FUNCLETS], ids=["net11", "net9"])


@pytest.fixture(scope="module", params=[
    ("3.1.32", "System.Collections.Immutable.dll"),
    ("8.0.31", "System.Collections.Immutable.dll"),
    ("11.0.0", "System.Reflection.Metadata.dll"),
], ids=lambda each: each[0])
def real(request, tmp_path_factory):
    """A real image, with each method's instructions as (start, end, objdump's text)."""
    version, file = request.param
    image = framework(f"win-x86-{version}") / file
    dumped = document("dump", image)
    listed = document("disasm", image, "--bare", "--no-bytes")["methods"]
    theirs = instructions_by_objdump(image, listed, "i386", tmp_path_factory.mktemp("x86"))
    for method in dumped["methods"]:
        starts = [offset for offset in range(method["size"]) if method["rva"] + offset in theirs]
        method["code"] = [(start, end, " ".join(theirs[method["rva"] + start].split()))
                          for start, end in zip(starts, starts[1:] + [method["size"]])]
    return SimpleNamespace(image=image, methods=dumped["methods"], theirs=theirs,
                           has_funclets=float(dumped["image"]["r2r_version"]) >= 14,
                           ours=[each for method in listed for each in method["instructions"]])


def bytes_pushed(instruction):
    if moved := re.fullmatch(r"(sub|add) esp,(\w+)", instruction):
        return int(moved[2], 16) * (1 if moved[1] == "sub" else -1)
    return {"push": 4, "pop": -4}.get(instruction.split()[0], 0)


def test_instruction_boundaries_equal_objdumps(real):
    assert len(real.theirs) > 50_000
    assert {each["rva"] for each in real.ours} == set(real.theirs)


def test_absolute_targets_are_the_relocated_addresses(real):
    pe = Pe(real.image)
    relocations = {int(rva, 16) for rva in re.findall(r"\[ *(\w+)\] HIGHLOW", other_tool("objdump", "-p", real.image))}
    count = 0
    for each in real.ours:
        stored = [pe.get("I", pe.offset(rva)) - pe.image_base
                  for rva in range(each["rva"], each["rva"] + each["size"]) if rva in relocations]
        if not re.fullmatch(r"(j\w+|call) +0x\w+", real.theirs[each["rva"]]):
            assert stored == ([each["target_rva"]] if "target_rva" in each else []), each
            count += len(stored)
    assert count > 5_000


def test_header_describes_prolog_and_epilogs(real):
    returns = 0
    for method in real.methods:
        gc, code = method["gc"], method["code"]
        assert re.match(r"ret|jmp|int3|call", code[-1][2]) and code[-1][1] == gc["code_length"], method["name"]
        prolog = [each for start, _, each in code if start < gc["prolog_size"]]
        saved = {each[5:] for each in prolog if re.fullmatch("push e(di|si|bx|bp)", each)}
        assert saved == set(gc["saved_registers"].split()) - {"none"}, method["name"]
        assert sum(map(bytes_pushed, prolog)) == gc["frame_size"], method["name"]
        assert ("mov ebp,esp" in prolog) == ("frame_register" in gc), method["name"]
        for _, epilog_end in gc["epilogs"]:
            (last,) = (each for _, end, each in code if end == epilog_end)
            if not last.startswith("jmp"):
                assert last == (f"ret {gc['arguments_size']:#x}" if gc["arguments_size"] else "ret"), method["name"]
                returns += 1
    assert returns > 1_500


def test_recorded_pushes_and_pops_are_those_of_the_instructions(real):
    changes = pointers = 0
    for method in real.methods:
        gc = method["gc"]
        ending_at = {end: each for _, end, each in method["code"]}
        for change in gc["transitions"]:
            if gc["slots"][change["slot"]].get("pushed"):
                assert re.match("push" if change["live"] else "call|pop|add esp", ending_at[change["offset"]])
                pointers += 1
        if gc.get("ebp_frame") and not (gc.get("fully_interruptible") and real.has_funclets):
            assert gc["stack_depths"] == []
            continue
        recorded = {each["offset"]: each["bytes"] for each in gc["stack_depths"]}
        depth = 0
        for start, end, instruction in method["code"]:
            if start >= gc["prolog_size"] and not any(first <= start < last for first, last in gc["epilogs"]):
                before, depth = depth, recorded.pop(end, depth)
                is_right = depth <= before if "call" in instruction else depth == before + bytes_pushed(instruction)
                # A stackalloc moves the base that depths count from.
                assert is_right or (gc.get("localloc") and depth == before), (method["name"], start, instruction)
                changes += depth != before
        assert (depth, recorded) == (0, {}), method["name"]
    assert changes > 200 and pointers > 50


def test_debug_info_divides_stack_offsets_by_four():
    method = only_method("dump", framework("win-x86-6.0.36") / CORELIB, "Task.WaitAll(Task[])")
    assert [(each["number"], each["location"]) for each in method["variables"]] == [
        (0, {"kind": "VLT_REG", "register": "ecx"}),
        (0, {"kind": "VLT_STK", "register": "ebp", "offset": -4}),
        (1, {"kind": "VLT_STK", "register": "ebp", "offset": -8}),
    ]
    assert (method["gc"]["return_kind"], method["gc"]["frame_size"]) == ("RT_Scalar", 12)


def test_variables_are_named_while_arguments_are_pushed():
    # It passes on its three stack arguments, so the same operand is another one each time.
    listing = text("disasm", framework("win-x86-9.0.20") / CORELIB, "Globalization.EnumCalendarInfo", "--no-gc")
    assert re.findall(r"\[esp\+0xc\] = (\w+)$", listing, re.MULTILINE) == ["calendarId", "calendarDataType", "context"]


def test_floating_point_variables_are_named_in_their_registers():
    for name in "win-x86-3.1.32", "win-x86-11.0.0":
        listing = text("disasm", framework(name) / "System.Runtime.Numerics.dll", "Complex.*")
        assert re.search(r"\b(xmm\d),.*; \1 = loc\d", listing)


@both_samples
def test_references_die_at_calls_that_the_table_omits(image):
    changes = re.findall(r"call .*\.(\w+)\(.*\n; gcrRegs (.*)", text("disasm", image, "Liveness.Dwindling"))
    assert changes == [("Pause", "+[esi edi]"), ("Use", "-[esi]"), ("Use", "-[edi]")]
    assert len(only_method("dump", image, "Liveness.Dwindling")["gc"]["safepoints"]) == 2


def test_write_barriers_are_not_safepoints():
    listing = text("disasm", framework("win-x86-8.0.31") / "System.Linq.dll")
    methods = [each for each in listing.split("\n\n") if "interruptible at calls" in each]
    after_barriers = [line for each in methods for line in re.findall(r"WriteBarrier_E.*\n(.*)", each)]
    assert len(after_barriers) > 500
    assert [line for line in after_barriers if "gcrRegs" in line] == []


@both_samples
def test_pushed_arguments_are_listed(image):
    assert re.search(r"Int32.ToString\(\)\]\n; gcrArgs \+\[esp\]\n", text("disasm", image, "Bag.Describe"))
    assert re.search(r"push .*\n; args push 4, depth 4\n(.*\n)+?.*call .*\n; args pop \d+, depth 0\n",
                     text("disasm", image))


@both_samples
def test_absolute_addresses_become_labels_and_names(image):
    switch = text("disasm", image, "Flow.Switch")
    assert re.search(r"lea +e.., \[D1\]", switch)
    assert len(set(re.findall(r"case \d: (L\d+)", switch))) == 6
    assert re.search(r"addsd xmm0, (xmm0, qword ptr )?\[D1\](.*\n)+D1:\n.*; 2.5", text("disasm", image, "Flow.Scale"))
    assert re.search(r"<PrivateImplementationDetails>\.\w+", text("disasm", image, "Names.Prime"))


def test_handlers_are_funclets_only_in_newer_images():
    def kinds(image):
        return [function["kind"] for function in only_method("dump", image, "Flow.Regions")["functions"]]

    assert kinds(WITH_FUNCLETS) == ["main"] + ["funclet"] * 4
    assert kinds(WITHOUT_FUNCLETS) == ["main"]
    assert len(only_method("dump", WITH_FUNCLETS, "Flow.Regions")["gc"]["no_gc_regions"]) > 3
    assert re.search(r"push +L\d+\n", text("disasm", WITHOUT_FUNCLETS, "Flow.Regions"))


def test_damaged_relocations_are_named_and_the_code_is_still_listed(tmp_path):
    pe = Pe(WITH_FUNCLETS)
    pe.put("I", pe.offset(pe.directory(5)[0]) + 4, 3)
    process = run("disasm", pe.save(tmp_path / "Demo.dll"), "Bag.Describe", status=2)
    assert "PE base relocations" in process.stderr
    assert re.search(r"call +\[0x\w+\]", process.stdout)
