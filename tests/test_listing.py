"""What the listing shows, on samples whose source says what it must."""

import os
import pty
import re
import subprocess

import pytest

from harness import CORELIB, DEMO, SAMPLES, TOOL, document, framework, only_method, text


def listing(pattern, *arguments, image=DEMO):
    return text("disasm", image, pattern, *arguments)


def notes(method, kind):
    lines = method["instructions"] + [{"notes": method["notes"]}]
    return [note["text"] for line in lines for note in line.get("notes", []) if note["kind"] == kind]


def targets(pattern, image=DEMO):
    return [each["target"] for each in only_method("disasm", image, pattern)["instructions"] if each["target"]]


def test_signatures_read_as_csharp():
    names = {method["name"] for method in document("methods", DEMO)["methods"]}
    assert {
        "int Demo.Bag.Count(string label)",
        "void Demo.Bag..ctor()",
        "void Demo.Names.Shapes(ref int byRef, out string result, in Demo.Point readOnly, int? maybe, int[][,] jagged, "
        "byte** pointer, delegate*<int, void> function)",
        "Demo.Point[] Demo.Pair<Demo.Point, int>.Keys()",
        "__Canon[] Demo.Pair<__Canon, __Canon>.Keys()",
        "Demo.Point Demo.Pair<Demo.Point, int>.Nested<Demo.Point>.Pick<Demo.Point>(Demo.Point key, Demo.Point extra, "
        "Demo.Point other)",
        "int Demo.Names.<>c__DisplayClass9_0.<Lambda>b__0(int value)",
        "int Demo.Names.Größe()",
    } <= names


def test_calls_and_loads_are_named():
    assert targets("Names.Literal") == [r'"tab\t\"quoted\" \u001b[31m é 😀 \ud800"']
    assert targets("Liveness.Dwindling") == ["Demo.Liveness.Pause()"] + ["Demo.Liveness.Use(object)"] * 2
    assert {"as Demo.Bag", "typeof(Demo.Bag)", "cast to Demo.Bag"} <= set(targets("Names.Casts"))
    assert "new System.Func<int, int>(Demo.Names.<>c__DisplayClass9_0.<Lambda>b__0(int))" in targets("Names.Lambda")
    assert re.search(r"call  \[r11\] +; virtual System.String.Trim\(\)", listing("Bag.Count"))


def test_the_older_compilers_thunks_slots_and_direct_calls_are_named():
    image = framework("linux-x64-5.0.17") / CORELIB
    assert "virtual System.Collections.Generic.ICollection<bool>.CopyTo(bool[], int)" in targets(
        "ReadOnlyCollection<bool>.CopyTo(bool[], int)", image)
    assert {"thunk to helper Throw", "thunk to helper GetString"} <= set(targets("Version.CompareTo(object)", image))
    assert not re.search(r"  (call|j\w+) +\[?0x|<slot", text("disasm", image, "--no-bytes"))


@pytest.mark.parametrize("sample, first, second", [("linux-x64", "rdi", "rsi"), ("win-x64", "rcx", "rdx")])
def test_variables_count_this(sample, first, second):
    result = listing("Bag.Count", image=SAMPLES / sample / "Demo.dll")
    assert f"; {first} = this, {second} = label\n" in result
    assert re.search(rf"mov   rbx, {first} +; rbx = this\n", result)


def test_a_variable_on_the_stack_is_named():
    assert re.search(r"mov   rdi, \[rbp-0x10\] +; \[rbp-0x10\] = text\n", listing("Flow.Regions"))


def test_regions_nest_and_name_what_they_catch():
    assert notes(only_method("disasm", DEMO, "Flow.Regions"), "region") == [
        "try (EH#2)", "try (EH#1)", "try (EH#0)", "end try (EH#0)", "end try (EH#1)", "end try (EH#2)",
        "filter (EH#0)", "catch (EH#0)", "end catch (EH#0)", "catch System.OverflowException (EH#1)",
        "end catch (EH#1)", "fault (EH#2)", "end fault (EH#2)"]


@pytest.mark.parametrize("sample", ["linux-x64", "win-x64", "net10"])
def test_each_unwind_code_stands_on_the_instruction_that_it_describes(sample):
    image = SAMPLES / sample / "Demo.dll"
    placed = re.findall(r"(\w+) +(\S[^;\n]*?) +; (UWOP_\w+) (\w+)", text("disasm", image, "--naked"))
    assert len(placed) == sum(len(function["unwind"]["codes"]) for method in document("dump", image)["methods"]
                              for function in method["functions"])
    for mnemonic, operands, op, operand in placed:
        if op == "UWOP_PUSH_NONVOL":
            assert (mnemonic, operands) == ("push", operand)
        elif op.startswith("UWOP_ALLOC"):
            assert (mnemonic, operands) == ("sub", f"rsp, {int(operand):#x}") or (mnemonic, operand) == ("push", "8")
        else:
            assert operand in operands


def test_each_funclet_has_its_own_header():
    method = only_method("disasm", DEMO, "Flow.Regions")
    assert len(notes(method, "unwind")) == notes(method, "position").count("Prolog") == 5


def test_a_switch_table_leads_each_case_to_its_code():
    method = only_method("disasm", DEMO, "Flow.Switch")
    code = {each["rva"]: index for index, each in enumerate(method["instructions"])}
    cases = [" ".join(each["text"] for each in method["instructions"][code[entry["target_rva"]]:][:2])
             for entry in method["data"]]
    assert len(cases) == 6
    assert all(part in case for part, case in zip(["+0xb", "0xd", "0x11", "-0x13", "*8", "sar"], cases))


def test_a_constant_is_shown_with_its_value():
    assert re.search(r"vaddsd xmm0, xmm0, qword ptr \[D1\].*D1:\n\w+ +\w+ +dq    0x4004000000000000 +; 2.5\n",
                     listing("Flow.Scale"),
                     re.DOTALL)


def test_gc_changes_use_the_jits_notation():
    changes = notes(only_method("disasm", DEMO, "Liveness.Dwindling"), "gc")[1:]
    assert changes == ["gcrRegs +[rbx r15]", "gcrRegs -[rbx]", "gcrRegs -[r15]"]
    assert "; byrRegs +[rbx]\n" in listing("Liveness.Interior")


def test_an_async_method_of_net_11_has_three_bodies():
    names = [method["name"] for method in document("methods", SAMPLES / "net11/Eleven.dll", "Twice")["methods"]]
    assert [name.split("System")[0] for name in names] == ["", "[async] ", "[resume] [async] "]


MARKS = {"bounds": "; IL_0000", "unwind": "UWOP_", "gc": "gcrRegs", "variables": "= text", "eh": "; try",
         "labels": "L1:", "names": "WriteLine", "data": "D1:"}


@pytest.mark.parametrize("switch", MARKS)
def test_each_annotation_has_a_switch(switch):
    def shown(*arguments):
        result = listing("Flow.*", *arguments)
        return {name for name, mark in MARKS.items() if mark in result}

    assert shown() == set(MARKS)
    assert shown(f"--no-{switch}") == set(MARKS) - {switch}
    assert shown("--bare", f"--{switch}") == {switch}


def test_naked_listings_of_two_builds_compare_as_text():
    linux, macos = (SAMPLES / sample / "Demo.dll" for sample in ("linux-x64", "osx-x64"))
    assert listing("Flow.Regions", "--naked", image=linux) == listing("Flow.Regions", "--naked", image=macos)
    assert not re.search(r"rva|token|^[0-9a-f]{8} |0x[0-9a-f]{5}\b", listing("Flow.Switch", "--naked"), re.MULTILINE)


def test_raw_adds_the_stored_bytes():
    code = "".join(each["bytes"] for each in only_method("disasm", DEMO, "Flow.Scale")["instructions"])
    assert bytes.fromhex(code) in DEMO.read_bytes()
    assert f"; code +0000: {code}\n" in listing("Flow.Scale", "--raw")
    assert only_method("dump", DEMO, "Flow.Scale", "--raw")["functions"][0]["raw"] == code


def on_a_terminal(**environment):
    ours, theirs = pty.openpty()
    subprocess.run([TOOL, "disasm", DEMO, "Flow.Scale"], stdout=theirs, env=environment, check=True)
    return os.read(ours, 10_000)


def test_colour_is_for_terminals_and_adds_nothing_else():
    assert b"\x1b[" in on_a_terminal(TERM="xterm")
    assert b"\x1b[" not in on_a_terminal(TERM="xterm", NO_COLOR="1")
    coloured = text("disasm", DEMO, "--color", "always")
    assert coloured != re.sub(r"\x1b\[\d+m", "", coloured) == text("disasm", DEMO)
