"""Arm64 and Arm32, checked against LLVM's tools, against the instructions themselves, and against x64."""

import random
import re
import shutil
import struct
import subprocess

import pytest

from harness import (BUILD, DEMO, SAMPLES, TOOL, build_oracle, crossgen2, document, framework, frameworks_for,
                     only_method, other_tool, run, text)

ARM_DEMOS = [SAMPLES / "linux-arm64/Demo.dll", SAMPLES / "linux-arm/Demo.dll"]
# Big frames, many epilogs, saved floating-point registers and vector code, in a small file.
VARIED = "System.Runtime.Numerics.dll"
# Both crossgens, the Windows and Unix JITs, and each GC info version.
SOME_FRAMEWORKS = ["linux-arm64-3.1.32", "win-arm64-7.0.20", "osx-arm64-11.0.0", "linux-arm-8.0.6"]
each_demo = pytest.mark.parametrize("demo", ARM_DEMOS, ids=lambda path: path.parent.name)


def bare_instructions(image):
    """By address, with targets as numbers."""
    methods = document("disasm", image, "--bare")["methods"]
    return {each["rva"]: each for method in methods for each in method["instructions"]}


def functions_of(image):
    methods = document("dump", image, "--bare", "--unwind")["methods"]
    return {each["rva"]: each for method in methods for each in method["functions"]}


def registers_of(code):
    return code.get("registers") or ([code["register"]] if "register" in code else [])


def effect_of(code):
    return registers_of(code), code.get("bytes", 0), code.get("stack_offset")


def a64_effect(instruction):
    """What a prolog's instruction does, or what an epilog's undoes: registers, bytes allocated, stack offset."""
    mnemonic, _, operands = instruction.replace("fp", "x29").replace("lr", "x30").partition(" ")
    registers = [name.replace("d", "v") for name in re.findall(r"\b[xd]\d+", operands)]
    amount, shift = re.search(r"(?:#-?(\w+)(, lsl #12)?.*)?$", operands).groups()
    amount = int(amount or "0", 0) << (12 if shift else 0)
    if mnemonic in ("stp", "str", "ldp", "ldr") and re.match(r"[xd]\d.*\[sp", operands):
        return (registers, amount, 0) if "]!" in operands or "], " in operands else (registers, 0, amount)
    if re.match(r"(add|sub) sp, (sp, )?#", instruction):
        return [], amount, None
    if re.match(r"(mov|add|sub) (x29, sp|sp, x29|fp, sp|sp, fp)", instruction):
        return ["x29"], 0, amount
    return [], 0, None


def thumb_effect(instruction):
    mnemonic, _, operands = instruction.partition(" ")
    if re.match(r"v?(push|pop)|str \w+, \[sp, #-4]!|ldr \w+, \[sp], #4", instruction):
        registers = re.findall(r"\b(?:[rd]\d+|lr)\b", operands.replace("pc", "lr"))
        return registers, len(registers) * (8 if mnemonic[0] == "v" else 4), 0
    if match := re.match(r"(?:add|sub)\S* sp, (?:sp, )?#(\w+)", instruction):
        return [], int(match[1], 0), None
    if match := re.match(r"mov (?:sp, (r\d+)|(r9), sp)", instruction):
        return [match[1] or match[2]], 0, 0
    return [], 0, None


def check_codes_against_instructions(image):
    """Returns the operations that it saw."""
    ending_at = {rva + each["size"]: each for rva, each in bare_instructions(image).items()}
    effect = a64_effect if document("info", image)["files"][0]["architecture"] == "arm64" else thumb_effect
    seen = set()
    for rva, function in functions_of(image).items():
        unwind = function["unwind"]
        prolog = [] if unwind["fragment"] else unwind["codes"]
        for code in prolog + [code for epilog in unwind["epilogs"] for code in epilog["codes"]]:
            instruction = ending_at[rva + code["offset"]]["text"]
            where = f"{code} on {instruction}, in {rva:#x}"
            seen.add(code["op"])
            if code["op"].startswith("end"):
                assert re.match(r"(ret|b|br|bx|b\.w)\b", instruction), where
            elif re.match(r"(mov|add|sub)\S* sp, (sp, )?([xr]\d+|lr)", instruction) and "bytes" in code:
                assert code["op"].startswith("alloc"), where  # The size is in a register.
            else:
                assert effect(instruction) == effect_of(code), where
    return seen


@pytest.mark.parametrize("name", SOME_FRAMEWORKS)
def test_each_unwind_code_is_on_an_instruction_that_does_what_it_says(name):
    assert len(check_codes_against_instructions(framework(name) / VARIED)) >= 7


def test_codes_are_in_place_before_a_tail_call_that_arm32_leaves_undescribed():
    image = framework("linux-arm-8.0.6") / "System.Linq.Queryable.dll"
    check_codes_against_instructions(image)
    assert len(re.findall(r"; save_r.*\n +bx +r3\n\n", text("disasm", image, "--naked", "--bare", "--unwind"))) > 50


@pytest.fixture(scope="module")
def extreme_il(tmp_path_factory):
    """One method that is too long for one unwind record."""
    folder = tmp_path_factory.mktemp("extreme")
    numbers = random.Random(1)
    calls = "".join(f"Take({', '.join(str(numbers.getrandbits(63)) for _ in range(8))});" for _ in range(8000))
    (folder / "Extreme.cs").write_text(f"""
        public abstract class Extreme {{
            public abstract void Take({", ".join(f"long p{number}" for number in range(8))});
            public void Long() {{ {calls} }}
            public static int Main() => 0;
        }}""")
    return build_oracle("Extreme", folder, source=folder / "Extreme.cs")


@pytest.mark.parametrize("rid, version, longest",
                         [("linux-arm64", "11.0.0", 1 << 20), ("linux-arm", "8.0.31", 1 << 19)])
def test_fragments(extreme_il, rid, version, longest, tmp_path):
    image = tmp_path / "Extreme.dll"
    crossgen2("--out", image, extreme_il, rid=rid, version=version)
    first, *rest = only_method("dump", image, "Extreme.Long", "--bare", "--unwind")["functions"]
    assert first["size"] > longest * 0.9 and not first["unwind"]["fragment"] and rest
    for fragment in rest:
        assert (fragment["kind"], fragment["unwind"]["fragment"]) == ("main", True)
        assert fragment["unwind"]["codes"] == [code | {"offset": 0} for code in first["unwind"]["codes"]]
    after_the_cut = text("disasm", image, "Extreme.Long", "--naked").split("; fragment of ")[-1]
    assert "continues an earlier frame" in after_the_cut and "; save_" not in after_the_cut.split("; Epilog")[0]
    check_codes_against_instructions(image)
    assert other_tool(BUILD / "check_images", image).strip().isdigit()


def with_pdata_section(image, copy):
    """llvm-readobj looks only in a section called .pdata, so the last one's header is pointed at the function table."""
    data = bytearray(image.read_bytes())
    pe, = struct.unpack_from("<I", data, 0x3c)
    count, optional_size = struct.unpack_from("<H12xH", data, pe + 6)
    directories, sections = pe + 24 + 112, pe + 24 + optional_size
    rva, size = struct.unpack_from("<II", data, directories + 3 * 8)
    headers = [struct.unpack_from("<IIII", data, sections + 40 * index + 8) for index in range(count)]
    offset = next(raw + rva - start for length, start, _, raw in headers if start <= rva < start + length)
    struct.pack_into("<8sIIII", data, sections + 40 * (count - 1), b".pdata", size, rva, size, offset)
    struct.pack_into("<II", data, directories + 5 * 8, 0, 0)  # That section held the relocations.
    copy.write_bytes(data)
    return copy


def readobj_effects(block):
    """llvm-readobj spells each code as an instruction, except that it does not work out a save_next."""
    lines = re.findall(r"; (.*)", block)
    return ["next" if line.endswith("next") else a64_effect(line) for line in lines if line != "end"]


def our_effects(codes):
    return ["next" if code["op"] == "save_next" else effect_of(code) for code in codes if code["op"] != "end"]


@pytest.mark.parametrize("name", [name for name in frameworks_for("arm64") if name.startswith("win")])
def test_unwind_info_equals_llvm_readobj(name, tmp_path):
    compare_with_readobj(framework(name) / VARIED, tmp_path)


def test_extended_headers_equal_llvm_readobj(tmp_path):
    functions = compare_with_readobj(framework("win-arm64-10.0.12") / "System.Linq.Expressions.dll", tmp_path)
    assert any(each["unwind"]["extended"] and len(each["unwind"]["epilogs"]) > 31 for each in functions.values())


def compare_with_readobj(image, tmp_path):
    ours = functions_of(image)
    base = document("info", image)["files"][0]["image_base"]
    theirs = other_tool("llvm-readobj", "--unwind", with_pdata_section(image, tmp_path / "copy.dll"))
    records = theirs.split("RuntimeFunction {")[1:]
    assert len(records) == len(ours) > 100
    for record in records:
        fields = dict(re.findall(r"(\w+): (\w+)\n", record))
        unwind = ours[int(fields["Function"], 16) - base]["unwind"]
        assert unwind["function_length"] == int(fields["FunctionLength"])
        assert unwind["code_words"] * 4 == int(fields["ByteCodeLength"])
        assert unwind["personality"] == int(fields["Routine"], 16) - base
        assert unwind["epilog_in_header"] == (fields["EpiloguePacked"] == "Yes")
        prolog, *scopes = record.split("EpilogueScope {")
        assert our_effects(unwind["codes"]) == readobj_effects(prolog)
        if unwind["epilog_in_header"]:
            assert [epilog["code_index"] for epilog in unwind["epilogs"]] == [int(fields["EpilogueOffset"])]
        else:
            expected = [(*map(int, re.findall(r"Start\w+: (\d+)", each)), readobj_effects(each)) for each in scopes]
            assert expected == [(each["start"] // 4, each["code_index"], our_effects(each["codes"]))
                                for each in unwind["epilogs"]]
    return ours


@pytest.mark.parametrize("name, output, options, nop", [
    ("linux-arm64-11.0.0", "elf64-littleaarch64", ["--mattr=+v8.4a"], "1f2003d5"),
    ("linux-arm-8.0.6", "elf32-littlearm", ["--triple=thumbv8a", "--mattr=+neon,+fp-armv8"], "00bf00bf"),
], ids=["arm64", "arm32"])
def test_instructions_equal_llvm_objdump(name, output, options, nop, tmp_path):
    ours = bare_instructions(framework(name) / VARIED)
    # Only the code, since data between methods would put objdump out of step.
    code = bytearray(bytes.fromhex(nop) * (max(ours) // 4 + 2))
    for rva, each in ours.items():
        code[rva:rva + each["size"]] = bytes.fromhex(each["bytes"])
    (tmp_path / "code").write_bytes(code)
    other_tool("llvm-objcopy", "-I", "binary", "-O", output, "--rename-section=.data=.text,code", "--strip-all",
               tmp_path / "code", tmp_path / "code.o")
    listing = other_tool("llvm-objdump", "-dz", "--print-imm-hex", "--no-show-raw-insn", *options, tmp_path / "code.o")
    theirs = {int(address, 16): " ".join(re.split(r"<|//|@", line)[0].split())
              for address, line in re.findall(r"^ *([0-9a-f]+): +\t(.*)", listing, re.MULTILINE)}
    assert len(ours) > 20000
    for rva, each in ours.items():
        # Before version 17, objdump gives adr's distance and not its target.
        expected = re.sub(r"(?<=^adr )(x\d+), #(\S+)", lambda m: f"{m[1]}, {rva + int(m[2], 0):#x}", theirs[rva])
        assert each["text"] == expected, hex(rva)


def names_used(image, pattern):
    return {each["target"] for each in only_method("disasm", image, pattern)["instructions"]} - {None}


@each_demo
@pytest.mark.parametrize("pattern", ["Bag.Describe", "Flow.Checked", "Liveness.Dwindling"])
def test_calls_and_loads_have_the_names_that_they_have_on_x64(demo, pattern):
    assert names_used(demo, pattern) == names_used(DEMO, pattern) != set()


@each_demo
def test_every_call_of_a_plain_method_is_named(demo):
    instructions = only_method("disasm", demo, "Flow.Regions")["instructions"]
    calls = [each for each in instructions if re.match("bl[rx]", each["text"])]
    assert len(calls) >= 5 and all(each["target"] for each in calls)


def test_thunks_are_named():
    assert "helper DelayLoad_MethodCall" in text("dump", ARM_DEMOS[1], "--section", "DelayLoadMethodCallThunks")
    listing = text("disasm", framework("linux-arm64-3.1.32") / "System.Linq.dll", "Enumerable.Sum")
    assert re.search(r"bl +thunk to helper Overflow", listing)


@pytest.mark.parametrize("name", SOME_FRAMEWORKS)
def test_a_jump_table_has_as_many_cases_as_its_bounds_check_allows(name):
    assert check_jump_tables(framework(name) / "System.Text.RegularExpressions.dll") > 10


def check_jump_tables(image):
    checked_switch = r"cmp\S* +\w+, #(\w+)\n +b\.?hi.*\n(?: +mov.*\n)* +ad[rd] .*\b(D\d+)\n +ldr\S* +\w+, .*lsl #2"
    checked = 0
    for method in text("disasm", image, "--naked", "--bare", "--labels", "--data").split("\n\n"):
        for bound, label in re.findall(checked_switch, method):
            assert method.split(f"\n{label}:\n")[1].split("\nD")[0].count("; case ") == int(bound, 0) + 1, method
            checked += 1
    return checked


@each_demo
def test_exception_regions_and_funclets(demo):
    method = only_method("dump", demo, "Flow.Regions")
    assert [each["kind"] for each in method["functions"]] == ["main"] + ["funclet"] * 4
    assert {each["handler_start"] for each in method["eh"]} <= {each["offset"] for each in method["functions"]}


@pytest.mark.parametrize("demo, arguments, stack_arguments", [
    (ARM_DEMOS[0], "v0 = length, v1 = factor", "x6 = g, x7 = last"),
    (ARM_DEMOS[1], "s0 = length, s2 = factor", "r3 = d, stack = e"),
], ids=["arm64", "arm32"])
def test_variables_are_where_the_calling_convention_puts_them(demo, arguments, stack_arguments):
    assert f"; {arguments}\n" in text("disasm", demo, "Flow.Scale")
    assert stack_arguments in text("disasm", demo, "Flow.ManyArguments")
    assert re.search(r"mov +[xr]\d+, [xr]1 +; .*= second", text("disasm", demo, "Liveness.Dwindling"))


@pytest.mark.parametrize("name", [name for name in frameworks_for("arm64") if name.startswith("linux")])
def test_floating_point_arguments_in_every_version(name):
    listing = text("disasm", framework(name) / "System.Private.CoreLib.dll", "System.Math.Clamp(double")
    assert "; v0 = value, v1 = min, v2 = max\n" in listing


@each_demo
def test_references_die_one_by_one(demo):
    listing = text("disasm", demo, "Liveness.Dwindling", "--bare", "--gc", "--names")
    first, second = (re.search(rf"mov +(\w+), [xr]{number}\n", listing)[1] for number in (0, 1))
    born, *deaths = re.findall(r"gcrRegs (.*)", listing)
    assert set(born.strip("+[]").split()) == {first, second}
    assert deaths[:2] == [f"-[{first}]", f"-[{second}]"][:len(deaths)] != []


def test_without_the_llvm_module_only_instructions_are_lost(tmp_path):
    alone = shutil.copy(TOOL, tmp_path)
    for arguments in [("dump", ARM_DEMOS[0]), ("dump", ARM_DEMOS[1]), ("disasm", DEMO)]:
        assert other_tool(alone, *arguments) == text(*arguments)
    process = subprocess.run([alone, "disasm", ARM_DEMOS[0]], capture_output=True, text=True)
    assert process.returncode == 2 and process.stderr.count("Arm and WebAssembly instructions cannot be decoded") == 1


@pytest.mark.parametrize("name, machine", [("riscv64", 0x2b1d), ("loongarch64", 0x191d)])
def test_other_architectures_are_named_but_not_decoded(name, machine, tmp_path):
    data = bytearray(ARM_DEMOS[0].read_bytes())
    struct.pack_into("<H", data, struct.unpack_from("<I", data, 0x3c)[0] + 4, machine)
    image = tmp_path / "Demo.dll"
    image.write_bytes(data)
    (file,) = document("info", image)["files"]
    assert (file["architecture"], file["os"]) == (name, "linux")
    assert f"for {name}, whose code and tables r2rscope does not decode" in run("dump", image, status=2).stderr
