"""`dump --at`, on samples whose live references follow from their source."""

import re

import pytest

from harness import SAMPLES, only_method, run, text

TARGETS = ["linux-x64", "win-x64", "net10", "win-x86", "win-x86-net9", "linux-arm64", "linux-arm"]


def states(image, addresses):
    return only_method("dump", image, *(word for address in addresses for word in ("--at", f"{address:x}")))["at"]


def instructions(image, pattern):
    return only_method("disasm", image, pattern)["instructions"]


def return_addresses(code):
    return [each["rva"] + each["size"] for each in code if re.match("call|blr|blx", each["text"])]


@pytest.mark.parametrize("target", TARGETS)
def test_references_die_one_by_one(target):
    image = SAMPLES / target / "Demo.dll"
    code = instructions(image, "Liveness.Dwindling")
    found = states(image, [code[0]["rva"], *return_addresses(code)])
    assert [(each["state"], len(each["live"])) for each in found] == [
        ("unsafe", 0), ("safepoint", 2), ("safepoint", 1), ("safepoint", 0)]


@pytest.mark.parametrize("target", TARGETS)
def test_a_pinned_slot_is_live_over_the_call(target):
    image = SAMPLES / target / "Demo.dll"
    (state,) = states(image, return_addresses(instructions(image, "Liveness.Pinned")))
    assert [slot["name"] for slot in state["live"] if slot.get("pinned")] != []


@pytest.mark.parametrize("target", TARGETS)
def test_an_array_is_live_throughout_a_loop_without_calls(target):
    image = SAMPLES / target / "Demo.dll"
    code = instructions(image, "Flow.Sum")
    (back,) = (each for each in code if each["target"] is None and each.get("target_rva", each["rva"]) < each["rva"])
    loop = states(image, [each["rva"] for each in code if back["target_rva"] <= each["rva"] < back["rva"]])
    assert {each["state"] for each in loop} == {"interruptible"}
    assert all(each["live"] for each in loop)


def stack_used(prolog, word):
    used = 0
    for line in prolog:
        if pushed := re.match(r"push(?:\.w)? (.*)", line):
            used += word * len(pushed[1].split(","))
        elif amount := re.match(r"sub(?:\.w)? [er]?sp, (?:sp, )?#?(\w+)$|st[rp] .*\[sp, #-(\w+)\]!", line):
            used += int(amount[1] or amount[2], 0)
    return used


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("method", ["Liveness.Dwindling", "Liveness.Pinned", "Names.Instances"])
def test_the_frame_size_is_what_the_prolog_takes(target, method):
    image = SAMPLES / target / "Demo.dll"
    code = instructions(image, method)
    body = next(index for index, each in enumerate(code) if "IL_" in str(each.get("notes")))
    (state,) = states(image, [code[body]["rva"]])
    word = 4 if re.search("x86|arm$", target) else 8
    assert state["frame_size"] == stack_used([each["text"] for each in code[:body]], word) > 0


def test_x86_shows_pushed_arguments_and_the_return_kind():
    image = SAMPLES / "win-x86/Demo.dll"
    code = instructions(image, "Bag.Describe")
    found = states(image, [each["rva"] for each in code])
    assert {each["return_kind"] for each in found} == {"RT_Object"}
    assert any(slot.get("pushed") for each in found for slot in each["live"])


def test_text_gives_the_state_in_place_of_the_tables():
    image = SAMPLES / "linux-x64/Demo.dll"
    result = text("dump", image, "--at", f"{return_addresses(instructions(image, 'Liveness.Interior'))[0]:#x}")
    assert "State: safepoint\n" in result
    assert "rbx(interior), Kind: register" in result
    assert "Bounds" not in result
    run("dump", image, "--at", "0", status=1)
