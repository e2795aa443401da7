"""x64 decoding against objdump, llvm-readobj, crossgen2's map and the runtime's own GC info decoder."""

import os
import re
import subprocess

import pytest

from harness import (CORELIB, DEMO, SAMPLES, build_oracle, cached, crossgen2, document, framework, only_method,
                     other_tool)
from objdump import instructions_by_objdump
from pe import Pe


@pytest.mark.parametrize("name, file", [
    ("linux-x64-11.0.0", CORELIB),
    ("linux-x64-2.1.30", "System.Linq.dll"),
    ("osx-x64-6.0.36", "System.Text.Json.dll"),
    ("win-x64-11.0.0", "System.Runtime.Numerics.dll"),
])
def test_instruction_boundaries_equal_objdumps(name, file, tmp_path):
    image = framework(name) / file
    methods = document("disasm", image, "--bare", "--no-bytes")["methods"]
    ours = {each["rva"] for method in methods for each in method["instructions"]}
    assert len(ours) > 10_000
    assert ours == set(instructions_by_objdump(image, methods, "i386:x86-64", tmp_path))


@pytest.mark.parametrize("syntax", ["intel", "att"])
@pytest.mark.parametrize("name, mode", [("linux-x64-11.0.0", "--64"), ("win-x86-11.0.0", "--32")])
def test_instruction_text_assembles_back_to_the_same_instructions(name, mode, syntax, tmp_path):
    image = framework(name) / CORELIB
    methods = document("disasm", image, "--regex", r"System\.(Buffers|Decimal|Num|Threading)", "--bare", "--syntax",
                       syntax)["methods"]
    ours = {each["text"]: each["bytes"] for method in methods for each in method["instructions"]
            if "target_rva" not in each and "nop" not in each["text"]}
    prefix = ".intel_syntax noprefix\n" if syntax == "intel" else ""
    (tmp_path / "ours.s").write_text(prefix + "\n".join(ours) + "\n")
    (tmp_path / "original.s").write_text("".join(
        ".byte " + ",".join(map(str, bytes.fromhex(each))) + "\n" for each in ours.values()))

    def as_objdump_reads_it(name):
        other_tool("as", mode, "--fatal-warnings", tmp_path / f"{name}.s", "-o", tmp_path / f"{name}.o")
        listing = other_tool("objdump", "-d", "--no-show-raw-insn", tmp_path / f"{name}.o")
        # The JIT sometimes picks a longer encoding than the assembler: a prefix that does nothing, or a wider constant.
        return [line.replace("movabs", "mov").split() for line in re.findall(r":\t(?:rex\S* )?(.*)", listing)]

    assert len(ours) > 10_000
    assert as_objdump_reads_it("ours") == as_objdump_reads_it("original")


def readobj_form(code):
    operands = []
    if "register" in code:
        operands.append(f"reg={code['register'].upper()}")
    if "bytes" in code:
        operands.append(f"size={code['bytes']}")
    if "stack_offset" in code:
        operands.append(f"offset=0x{code['stack_offset']:X}")
    return f"0x{code['offset']:02X}: {code['op'].removeprefix('UWOP_')} {', '.join(operands)}"


@pytest.mark.parametrize("name", ["win-x64-3.1.32", "win-x64-8.0.31", "win-x64-11.0.0"])
def test_unwind_codes_equal_llvm_readobjs(name, tmp_path):
    image = framework(name) / CORELIB
    pe = Pe(image).with_pdata_section()
    theirs = {}
    for record in other_tool("llvm-readobj", "--unwind", pe.save(tmp_path / CORELIB)).split("RuntimeFunction {")[1:]:
        start, end = (int(address, 16) - pe.image_base for address in re.findall(r"Address: \((\w+)\)", record)[:2])
        prolog_size = int(re.search(r"PrologSize: (\d+)", record)[1])
        theirs[start] = (end - start, prolog_size, re.findall(r"^ +(0x..: .*)", record, re.MULTILINE))
    ours = {
        function["rva"]: (function["size"], function["unwind"]["prolog_size"],
                          [readobj_form(code) for code in function["unwind"]["codes"]])
        for method in document("dump", image, "--bare", "--unwind")["methods"] for function in method["functions"]
    }
    assert len(ours) > 20_000
    assert ours == theirs


KEYWORDS = {"bool": "Bool", "char": "Char", "sbyte": "Int8", "byte": "UInt8", "short": "Int16", "ushort": "UInt16",
            "int": "Int32", "uint": "UInt32", "long": "Int64", "ulong": "UInt64", "float": "Single",
            "double": "Double", "string": "String", "object": "Object", "nint": "IntPtr", "nuint": "UIntPtr",
            "Boolean": "Bool", "Byte": "UInt8", "SByte": "Int8"}


def missing_words(name, mangled):
    """The words of a name that the compiler's mangled form of it lacks. That form has no result or parameters."""
    path = re.sub(r"^(\[\w+\] )*", "", name.split("(")[0])
    path = re.split(r"(?<!,) ", path)[-1]
    path = re.sub(r"^System\.(?=\w+\.[.\w]+$)", "", path)  # The compiler gives primitive types no namespace.
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", re.sub(r"![!0-9]+|[^\x00-\x7f]", " ", path))
    return [word for word in words if word not in mangled and KEYWORDS.get(word, word) not in mangled]


def read_map(path):
    nodes = re.findall(r"^0x(\w+) \| (?:0x(\w+)| +) \| +\d* \| \S+ +\| (.*)", path.read_text(), re.MULTILINE)
    return [(int(rva, 16), int(size or "0", 16), name) for rva, size, name in nodes]


def assert_agrees_with_map(image, least_methods):
    nodes = read_map(image.with_suffix(".map"))
    theirs = {rva: (size, name) for rva, size, name in nodes if name.endswith("(MethodWithGCInfo)")}
    ours = document("disasm", image, "--bare", "--data", "--labels")["methods"]
    assert len(ours) >= least_methods
    assert {method["rva"]: method["size"] for method in ours} == {rva: size for rva, (size, _) in theirs.items()}
    for method in ours:
        assert missing_words(method["name"], theirs[method["rva"]][1]) == [], method["name"]

    cell_symbols = {rva: name for rva, size, name in nodes if re.search("MethodFixupSignature|NewObjectSig", name)}
    (imports,) = document("dump", image, "--section", "imports")["sections"]
    cells = [cell for section in imports["entries"] for cell in section["cells"]
             if re.fullmatch(r"(Method|Virtual)Entry.*|NewObject", cell["kind"]) and cell["rva"] in cell_symbols]
    assert len(cells) >= least_methods // 2
    for cell in cells:
        # For a constrained call the map may name the method that it resolves to, in the type that it is made on.
        name = re.sub(r"^.*?(\.\w+)(<.*>)?\(.*\) on (.*)", r"\3\1", cell["name"])
        assert missing_words(name, cell_symbols[cell["rva"]]) == [], cell["name"]

    # Nothing in an image gives a jump table's length, but the map gives the size of each method's data.
    data_sizes = {rva: size for rva, size, name in nodes if name.endswith("(MethodReadOnlyDataNode)")}
    for method in ours:
        if method["data"] and all("case" in line.get("comment", "") for line in method["data"]):
            assert sum(line["size"] for line in method["data"]) == data_sizes[method["data"][0]["rva"]], method["name"]


@pytest.mark.parametrize("sample, least_methods", [
    ("linux-x64/Demo.dll", 40), ("win-x64/Demo.dll", 40), ("net10/Demo.dll", 40), ("net11/Eleven.dll", 6)])
def test_names_and_addresses_agree_with_the_compilers_map(mapped_samples, sample, least_methods):
    assert_agrees_with_map(mapped_samples / sample, least_methods)


def test_a_large_library_agrees_with_the_compilers_map(tmp_path):
    library = cached("tools/.store/**/Microsoft.Diagnostics.Runtime.dll")
    crossgen2(library, "--reference", library.parent / "*.dll", "--map", "--out", tmp_path / library.name)
    assert_agrees_with_map(tmp_path / library.name, 3000)


def sos_slot_name(slot):
    base = {"register": slot.get("register"), "frame": slot.get("register"), "sp": "sp", "caller_sp": "caller.sp"}
    offset = f"{slot['offset']:+x}" if "offset" in slot else ""
    return base[slot["kind"]] + offset + "(pinned)" * ("pinned" in slot) + "(interior)" * ("interior" in slot)


def our_liveness(gc):
    """The untracked slots, and the tracked ones that are live wherever the collector can run."""
    names = [sos_slot_name(slot) for slot in gc["slots"]]
    live_at = {point["offset"]: {names[slot] for slot in point["live"]} for point in gc["safepoint_liveness"]}
    changes = [(change["offset"], names[change["slot"]], change["live"]) for change in gc["transitions"]]
    untracked = {name for name, slot in zip(names, gc["slots"]) if "untracked" in slot}
    return gc["code_length"], untracked, live_at | replay(changes, gc["interruptible"])


def replay(changes, ranges):
    live_at, live, pending = {}, set(), list(reversed(changes))
    for offset in (offset for start, end in ranges for offset in range(start, end)):
        while pending and pending[-1][0] <= offset:
            _, name, is_live = pending.pop()
            live = live | {name} if is_live else live - {name}
        live_at[offset] = live
    return live_at


def sos_liveness(report):
    def signed(text):
        return [(word[1:].replace("(pinned,interior)", "(pinned)(interior)"), word[0] == "+") for word in text.split()]

    live_at, changes, edges = {}, [], []
    for digits, event in re.findall(r"^([0-9a-f]{8}) (.*)", report, re.MULTILINE):
        offset = int(digits, 16)
        if event.startswith("is a safepoint:"):
            live_at[offset] = {name for name, _ in signed(event.split(":")[1])}
        elif event.endswith("interruptible"):
            edges.append(offset)
        else:
            changes += [(offset, *change) for change in signed(event)]
    untracked = {name for line in re.findall(r"Untracked:(.*)", report) for name, _ in signed(line)}
    size = int(re.search(r"Code size: (\w+)", report)[1], 16)
    return size, untracked, live_at | replay(changes, list(zip(edges[::2], edges[1::2])))


def test_gc_liveness_equals_the_runtimes_own_decoder(tmp_path):
    sos, core = cached("tools/dotnet-dump"), tmp_path / "core"
    settings = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpType": "4", "DOTNET_DbgMiniDumpName": str(core)}
    crashed = subprocess.run(
        ["dotnet", build_oracle("PrepareAndCrash", tmp_path), DEMO, ".", "System.Private.CoreLib",
         r"^System\.(DateTimeParse|TimeZoneInfo|RuntimeType|Text\.StringBuilder|Threading\.Tasks\.Task)$"],
        env=os.environ | settings, capture_output=True, text=True, timeout=120)
    prepared = set(re.findall(r"^(.*\.dll) (0x\w{8})$", crashed.stdout, re.MULTILINE))
    modules = other_tool(sos, "analyze", core, "-c", "clrmodules", "-c", "exit")

    ours = {}
    for image in {image for image, _ in prepared}:
        base = int(re.search(rf"^(\w+) \w+ {re.escape(image)}$", modules, re.MULTILINE)[1], 16)
        ours |= {base + method["rva"]: method for method in document("dump", image, "--bare", "--gc")["methods"]
                 if (image, method["token"]) in prepared and not method["name"].startswith("[")}
    commands = [word for address in ours for word in ("-c", f"gcinfo {address:x}")]
    reports = other_tool(sos, "analyze", core, *commands, "-c", "exit").split("entry point ")[1:]
    assert len(reports) > 500
    assert sum("not interruptible" in report for report in reports) > 50
    for report in reports:
        method = ours[int(report.split()[0], 16)]
        assert our_liveness(method["gc"]) == sos_liveness(report), method["name"]


@pytest.mark.parametrize("sample", ["linux-x64", "win-x64", "osx-x64", "net10"])
def test_liveness_follows_from_the_source(sample):
    image = SAMPLES / sample / "Demo.dll"
    gc = only_method("dump", image, "Liveness.Dwindling")["gc"]
    assert [len(point["live"]) for point in gc["safepoint_liveness"]] == [2, 1, 0]
    gc = only_method("dump", image, "Liveness.Interior")["gc"]
    assert [gc["slots"][slot].get("interior") for slot in gc["safepoint_liveness"][0]["live"]] == [True]
    assert [slot.get("pinned") for slot in only_method("dump", image, "Liveness.Pinned")["gc"]["slots"]] == [True]


@pytest.mark.parametrize("name", ["linux-x64-3.1.32", "linux-x64-6.0.36", "linux-x64-9.0.20", "linux-x64-11.0.0",
                                  "linux-x64-11.0.0"])
def test_floating_point_arguments_arrive_where_the_calling_convention_says(name):
    method = only_method("dump", framework(name) / CORELIB, "System.Math.IEEERemainder")
    arriving = {each["name"]: each["location"]["register"] for each in method["variables"] if each["start"] == 0}
    assert arriving == {"x": "xmm0", "y": "xmm1"}


@pytest.mark.parametrize("name", ["linux-x64-3.1.32", "linux-x64-10.0.12", "linux-x64-11.0.0"])
def test_every_register_of_debug_info_is_known(name):
    methods = document("dump", framework(name) / CORELIB, "--bare", "--variables")["methods"]
    registers = {each["location"]["register"] for method in methods for each in method["variables"]}
    assert {"rbp", "ambient_sp", "xmm2"} <= registers
    assert not [register for register in registers if register.startswith("#")]
