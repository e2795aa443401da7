"""Each check of verify sees its own fault, planted in one of our samples."""

import shutil
import struct

import pytest

from harness import (BUILD, CORELIB, DEMO, ROOT, SAMPLES, document, framework, images_in, only_method, other_tool, run,
                     sdk_folder, text)
from pe import Pe

X86 = SAMPLES / "win-x86/Demo.dll"
NOP = b"\x90"
VLT_REG, VLT_STK = 0, 3


def nibbles(*numbers):
    """The numbers of the runtime's nibblestream.h."""
    groups = []
    for number in numbers:
        *leading, last = (int(digit) for digit in f"{number:o}")
        groups += [digit | 8 for digit in leading] + [last]
    return bytes(low | high << 4 for low, high in zip(groups[::2], groups[1::2] + [0]))


def signed(number):
    return abs(number) * 2 + (number < 0)


class Planted(Pe):
    """A copy of a sample, to be changed in one method."""

    def __init__(self, pattern, path=DEMO):
        super().__init__(path)
        self.path = path
        self.method = only_method("dump", path, pattern, "--raw")
        self.lines = only_method("disasm", path, pattern)["instructions"]

    def line(self, part):
        return next(line for line in self.lines if part in line["text"])

    def write(self, rva, new):
        return self.put(f"{len(new)}s", self.offset(rva), new)

    def code(self, part, new):
        return self.write(self.line(part)["rva"], bytes.fromhex(new))

    def retarget(self, part, rva):
        line = self.line(part)
        end = line["rva"] + line["size"]
        return self.write(end - 4, struct.pack("<i", rva - end))

    def debug(self, bound=None, variables=()):
        """Replaces the debug info, in the format of .NET 11. A variable is its start, length, number and location."""
        bounds = nibbles(1, 7, 12) + struct.pack("<I", bound[0] << 3 | (bound[1] + 3) << 11)[:3] if bound else b""
        stored = [field for start, length, number, *place in variables for field in (number + 6, start, length, *place)]
        places = nibbles(len(variables), *stored) if variables else b""
        old, new = bytes.fromhex(self.method["raw_debug_info"]), nibbles(
            *[0] * (not bounds), len(bounds), len(places), *[0] * 4 * (not bounds)) + bounds + places
        return self.replace(old, new.ljust(len(old), b"\0"))

    def findings(self, folder, *options, status=1):
        return document("verify", self.save(folder / "Demo.dll"), *options, status=status)["findings"]


def codes(findings):
    return {finding["code"] for finding in findings}


def target_of(pattern, part):
    return Planted(pattern).line(part)["target_rva"]


def test_every_sample_verifies_and_round_trips_byte_for_byte():
    result = document("verify", *images_in(SAMPLES), "--round-trip")
    assert result["findings"] == document("verify", SAMPLES)["findings"] == []
    assert result["summary"]["images"] >= 17
    assert result["summary"]["methods_with_il"] > 0.9 * result["summary"]["methods"]
    for kind in result["round_trip"]:
        assert kind["blobs"] == kind["same_value"] == kind["same_bytes"] > 500


def test_a_finding_has_its_code_severity_method_address_and_sentence(tmp_path):
    planted = Planted("Bag.Describe").code("sub rsp", "4883ec08")
    rva = planted.line("sub rsp")["rva"]
    first = planted.findings(tmp_path)[0]
    assert first == {"path": str(tmp_path / "Demo.dll"), "code": "prolog-mismatch", "severity": "error", "rva": rva,
                     "method": "string Demo.Bag.Describe(string label)", "message": first["message"]}
    assert "16 bytes" in first["message"] and "8 bytes" in first["message"]
    assert text("verify", tmp_path, status=1).splitlines()[0] == (
        f"{first['path']}: error prolog-mismatch at {rva:#x} in {first['method']}: {first['message']}")


@pytest.mark.parametrize("sample, instruction, changed", [
    ("linux-x64", "sub rsp", "4883ec18"),
    ("linux-x64", "push r15", "4156"),
    ("linux-x64", "push r15", "5090"),
    ("linux-x64", "lea rbp", "9090909090"),
    ("win-x64", "push rbx", "55"),
    ("win-x86", "push eax", "90"),
    ("win-x86", "push edi", "53"),
    ("linux-arm64", "stp x29", "fd7bbca9"),  # 64 bytes
    ("linux-arm64", "stp x19", "f45702a9"),  # x20 and x21
    ("linux-arm64", "stp x19", "f3d301a9"),  # at sp+0x18
    ("linux-arm", "push", "2de93848"),  # without r2, which only makes room
    ("linux-arm", "push", "2de99c48"),  # r7 for r5
])
def test_a_changed_frame_size_or_saved_register(sample, instruction, changed, tmp_path):
    planted = Planted("Bag.Describe", SAMPLES / sample / "Demo.dll").code(instruction, changed)
    assert "prolog-mismatch" in codes(planted.findings(tmp_path))


def test_the_prolog_of_a_funclet_and_an_unwind_code_off_its_instruction(tmp_path):
    planted = Planted("Flow.Regions")
    main, funclet = planted.method["functions"][:2]
    planted.write(funclet["rva"], b"\x53").write(main["unwind"]["rva"] + 4, b"\x04")
    found = [(each["code"], each["rva"]) for each in planted.findings(tmp_path)]
    assert {("prolog-mismatch", funclet["rva"]), ("prolog-mismatch", main["rva"] + 4)} <= set(found)


@pytest.mark.parametrize("sample, nop", [("linux-x64", NOP), ("win-x86", NOP), ("linux-arm", b"\x00\xbf"),
                                         ("linux-arm64", b"\x1f\x20\x03\xd5")])
def test_a_call_overwritten_with_nops(sample, nop, tmp_path):
    planted = Planted("Liveness.Dwindling", SAMPLES / sample / "Demo.dll")
    call = next(line for line in planted.lines if line["text"].startswith(("call", "bl")))
    (finding,) = planted.write(call["rva"], nop * (call["size"] // len(nop))).findings(tmp_path)
    assert (finding["code"], finding["rva"]) == ("safepoint-without-call", call["rva"] + call["size"])


def test_undivided_x86_offsets_are_named(tmp_path):
    def with_offsets(unit):
        planted = Planted("Flow.ManyArguments", X86)
        registers = {"esp": 4, "ebp": 5}
        on_stack = [(each["start"], each["end"] - each["start"], each["number"], VLT_STK,
                     registers[each["location"]["register"]], signed(each["location"]["offset"] // unit))
                    for each in planted.method["variables"] if each["location"]["kind"] == "VLT_STK"]
        return planted.debug(variables=on_stack[:4])

    assert with_offsets(4).findings(tmp_path, status=0) == []
    (finding,) = with_offsets(1).findings(tmp_path)
    assert finding["code"] == "offsets-undivided" and "divided by 4" in finding["message"]


@pytest.mark.parametrize("code, debug", [
    ("bound-off-instruction", {"bound": (2, 0)}),
    ("bound-off-instruction", {"bound": (200, 0)}),
    ("bound-off-il", {"bound": (0, 1)}),
    ("bound-off-il", {"bound": (0, 500)}),
    ("range-off-instruction", {"variables": [(0, 2, 0, VLT_REG, 7)]}),
    ("variable-outside-frame", {"variables": [(0, 4, 0, VLT_STK, 5, signed(-24))]}),
    ("variable-outside-frame", {"variables": [(0, 4, 0, VLT_STK, 5, signed(8))]}),  # the return address
    ("variable-outside-frame", {"variables": [(0, 4, 0, VLT_STK, 5, signed(800))]}),
    ("variable-outside-frame", {"variables": [(0, 4, 2, VLT_STK, 5, signed(16))]}),  # a local among the arguments
    ("table-damaged", {"variables": [(0, 4, 0, 15)]}),
    ("round-trip", {"variables": [(0, 4, 1 << 31, VLT_REG, 7)]}),
])
def test_faults_in_debug_info(code, debug, tmp_path):
    assert codes(Planted("Liveness.Dwindling").debug(**debug).findings(tmp_path, "--round-trip")) == {code}


def test_a_blob_that_the_compiler_would_not_write_is_equal_in_value_alone(tmp_path):
    image = Planted("Liveness.Dwindling").debug(bound=(0, 0)).save(tmp_path / "Demo.dll")
    debug = document("verify", image, "--round-trip")["round_trip"][0]
    assert (debug["kind"], debug["same_value"], debug["same_bytes"]) == ("debug", debug["blobs"], debug["blobs"] - 1)


@pytest.mark.parametrize("code, sentence, instruction, changed", [
    ("branch-off-instruction", "branches to", "jmp", "eb05"),
    ("slot-outside-frame", "rbp-0x10", "lea rbp", "488d6c2400"),
    # Each of these swallows the start of the next instruction.
    ("region-off-instruction", "exception clause", "mov [rbp-0x10]", "909048b8"),
    ("range-off-instruction", "interruptible range", "mov [rbp-0x10]", "909048b8"),
    ("range-off-instruction", "GC slot", "mov [rbp-0x10]", "909048b8"),
])
def test_faults_in_code(code, sentence, instruction, changed, tmp_path):
    findings = Planted("Flow.Regions").code(instruction, changed).findings(tmp_path)
    assert any(each["code"] == code and sentence in each["message"] for each in findings)


def with_il(change):
    planted = Planted("Liveness.Dwindling")
    pause = int(only_method("methods", DEMO, "Liveness.Pause")["token"], 16)
    size = 19
    start = planted.data.index(struct.pack("<BBIB", size << 2 | 2, 0x28, pause, 0x02)) + 1  # call Pause; ldarg.0
    planted.data[start:start + size] = change(planted.data[start:start + size])
    return planted


def test_il_replaced_by_nops(tmp_path):
    findings = with_il(lambda il: bytes(len(il) - 2) + il[-2:]).findings(tmp_path)
    assert [(each["code"], each["severity"]) for each in findings] == [("call-unexplained", "suspect")] * 2
    assert "Liveness.Pause()" in findings[0]["message"] and "Liveness.Use(object)" in findings[1]["message"]
    assert "il-invalid" in codes(with_il(lambda il: bytes(len(il))).findings(tmp_path))
    assert "il-invalid" in codes(with_il(lambda il: b"\xf0" + il[1:]).findings(tmp_path))


def test_declaring_its_il_stripped_does_not_hide_an_images_il(tmp_path):
    planted = with_il(lambda il: bytes(len(il)))
    flags = planted.r2r_header() + 8
    assert "il-invalid" in codes(planted.put("I", flags, planted.get("I", flags) | 0x200).findings(tmp_path))
    assert document("verify", SAMPLES / "stripped")["findings"] == []


def test_a_redirected_call_or_string(tmp_path):
    (finding,) = Planted("Liveness.Dwindling").retarget("Pause", target_of("Bag.Describe", "Concat")).findings(tmp_path)
    assert finding["code"] == "call-unexplained" and "String.Concat" in finding["message"]

    (finding,) = Planted("Names.Literal").retarget("tab", target_of("Bag.Describe", "A bag")).findings(tmp_path)
    assert finding["code"] == "string-unexplained" and '"A bag of "' in finding["message"]

    other = only_method("methods", DEMO, "Flow.Sum")["rva"]
    for rva, sentence in [(other, "Demo.Flow.Sum"), (other + 1, "no method or thunk starts")]:
        (finding,) = Planted("Liveness.Dwindling").code("Pause", "90e8").retarget("Pause", rva).findings(tmp_path)
        assert finding["code"] == "call-unexplained" and sentence in finding["message"]


def test_the_il_of_a_composite_is_in_its_components(tmp_path):
    shutil.copytree(SAMPLES / "composite", tmp_path, dirs_exist_ok=True)
    stock = Pe(tmp_path / "Stock.dll")
    literal = stock.data.index(b"\x2a\x72", stock.offset(stock.get("I", stock.section_headers[0] + 12)))  # ret; ldstr
    stock.put("5s", literal + 1, b"\x14").save(tmp_path / "Stock.dll")  # ldnull and nops
    result = document("verify", tmp_path, status=1)
    assert result["summary"]["images"] == 1
    assert "string-unexplained" in codes(result["findings"])


def swap(pe, first, size):
    pe.data[first:first + 2 * size] = pe.data[first + size:first + 2 * size] + pe.data[first:first + size]
    return pe


def overlong_function(pe):
    functions = pe.r2r_section(102)
    return pe.put("I", functions + 4, pe.get("I", functions + 12) + 1)


def unreadable_signature(pe):
    signatures = pe.offset(pe.get("I", pe.r2r_section(101) + 20 * 5 + 12))
    return pe.put("B", pe.offset(pe.get("I", signatures)), 0x7F)


@pytest.mark.parametrize("code, sentence, sample, plant", [
    ("table-out-of-range", "AvailableTypes", "linux-x64", lambda pe: pe.put("I", pe.r2r_section_entry(108) + 8, 99999)),
    ("table-overlap", "AvailableTypes", "linux-x64", lambda pe: pe.put("I", pe.r2r_section_entry(108) + 8, 200)),
    ("table-overlap", "runtime function 1", "linux-x64", overlong_function),
    ("table-unsorted", "runtime function 1", "linux-x64", lambda pe: swap(pe, pe.r2r_section(102), 12)),
    ("table-unsorted", "exception table", "linux-x64", lambda pe: pe.put("I", pe.r2r_section(104) + 8, 4)),
    ("table-unsorted", "hot and cold", "hot-cold", lambda pe: swap(pe, pe.r2r_section(120), 8)),
    ("function-unowned", "no method", "linux-x64", lambda pe: pe.put("I", pe.r2r_section_entry(109) + 8, 0)),
    ("signature-unresolved", "unknown kind", "linux-x64", unreadable_signature),
])
def test_faults_in_the_tables(code, sentence, sample, plant, tmp_path):
    image = plant(Pe(SAMPLES / sample / "Demo.dll")).save(tmp_path / "Demo.dll")
    findings = document("verify", image, status=None)["findings"]
    assert any(each["code"] == code and sentence in each["message"] for each in findings)
    assert text("verify", image, "--jobs=1", status=None) == text("verify", image, "--jobs=3", status=None)


@pytest.mark.parametrize("name, file, code", [("linux-arm64-8.0.31", "System.Linq.dll", "safepoint-after-tail-call"),
                                              ("linux-x64-3.1.32", "System.Net.Security.dll", "probe-without-unwind")])
def test_a_known_fault_of_a_compiler_is_a_note_that_does_not_fail(name, file, code):
    image = framework(name) / file
    assert codes(document("verify", image)["findings"]) == {code}
    assert code in text("verify", image, "--notes") and code not in text("verify", image)


def test_other_languages_and_expression_trees_are_no_suspects():
    assert document("verify", sdk_folder() / "FSharp/FSharp.Core.dll")["summary"]["methods_with_il"] > 5000


def test_unusable_input_is_named_and_the_rest_is_still_verified(tmp_path):
    result = document("verify", SAMPLES / "il/Demo.dll", tmp_path / "Absent.dll", tmp_path, DEMO, status=2)
    assert [each["code"] for each in result["diagnostics"]] == ["wrong-input", "input", "wrong-input"]
    assert result["summary"]["images"] == 1
    shutil.copy(SAMPLES / "bubble/Shop.dll", tmp_path)
    process = run("verify", tmp_path, status=2)
    assert "Stock" in process.stderr and "Errors: 0, Suspects: 0" in process.stdout


def test_the_example_measures_what_scaling_stack_offsets_would_save():
    report = other_tool(BUILD / "examples/scaled_offsets", framework("linux-x64-6.0.36") / CORELIB)
    figures = dict(line.split(": ") for line in report.splitlines())
    # The runtime's authors estimated 0.08%.
    assert 0.02 < float(figures["Share of the file"].rstrip("%")) < 0.2
    assert report in (ROOT / "docs/library.md").read_text()
