"""Names as other programs write them. The runtime's own are taken from a real run of tests/programs/Pasted.cs."""

import os
import re
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import DEMO, crossgen2, csharp_compiler, document, run, text
from runtimes import compile_program, installed_host, make_host

SIZE = "Pasted.Shapes.Größe"
CHANGE = f"void {SIZE}.Ändern()"
MAP = "int Pasted.Shapes.Box<__Canon>.Map<int>(System.Func<__Canon, int> convert, ref int count, int[,] grid, " \
      "int? limit)"
BOX = "void Pasted.Shapes.Box<__Canon>..ctor(__Canon value)"
COUNT = f"int {SIZE}.get_Count()"


@pytest.fixture(scope="module")
def pasted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pasted")
    program = compile_program("Pasted", folder, "-unsafe", "-codepage:65001", release=11)
    image = folder / "r2r/Pasted.dll"
    image.parent.mkdir()
    crossgen2(program, "--out", image)
    # Unoptimized, so that nothing is inlined and every method has a frame.
    settings = {"DOTNET_JitDisasm": "Pasted.Shapes.*:*", "DOTNET_JitDisasmSummary": "1", "DOTNET_PerfMapEnabled": "3",
                "DOTNET_JitStdOutFile": str(folder / "jit.txt"), "DOTNET_PerfMapJitDumpPath": str(folder),
                "DOTNET_TieredCompilation": "1", "LC_ALL": "C.UTF-8"}
    output = subprocess.run([installed_host(), program], env=os.environ | settings, capture_output=True, check=True,
                            encoding="utf-8", timeout=120).stdout
    capture = folder / "pasted.capture"
    run("jit", "-o", capture, "--methods", "Pasted", "--", installed_host(), program)
    (perf_map,) = folder.glob("perf-*.map")

    def lines(path, start):
        return [line for line in Path(path).read_text("utf-8").splitlines()
                if re.match(start, line) and "Pasted.Shapes" in line]

    return SimpleNamespace(image=image, capture=capture, frames=[line.split("\t") for line in output.splitlines()],
                           headers=lines(folder / "jit.txt", "; Assembly listing"),
                           summary=lines(folder / "jit.txt", r" *\d+: JIT compiled Pasted"),
                           perf_map=lines(perf_map, r".*\[Pasted\] Pasted\.Shapes\S*::.*\[\w+\]$"))


def selected(source, pattern, key="name"):
    return {method[key] for method in document("methods", source, pattern)["methods"]}


@pytest.mark.parametrize("source", ["image", "capture"])
def test_a_stack_frame_selects_its_method(pasted, source):
    assert len(pasted.frames) == 22
    for token, line in pasted.frames:
        tokens = selected(getattr(pasted, source), line, "token")
        assert f"0x{token}" in tokens, line
        # A frame has no result to tell conversions apart, and an iterator's goes by the name of its method.
        assert len(tokens) == (2 if "op_Implicit" in line or "Each()" in line else 1), line


@pytest.mark.parametrize("source", ["image", "capture"])
@pytest.mark.parametrize("kind", ["headers", "summary", "perf_map"])
def test_the_runtime_lists_each_method_under_a_name_that_selects_it(pasted, source, kind):
    lines = getattr(pasted, kind)
    chosen = [selected(getattr(pasted, source), line, "token") for line in lines]
    assert set().union(*chosen) >= {f"0x{token}" for token, _ in pasted.frames}
    # An iterator comes with its state machine, and the summary has no result to tell conversions apart.
    for line, tokens in zip(lines, chosen):
        assert len(tokens) == 1 or (len(tokens) == 2 and (":Each(" in line or kind == "summary" and "op_Im" in line))
    single = [token for tokens in chosen if len(tokens) == 1 for token in tokens]
    assert len(set(single)) == len(single)


def test_the_compiler_s_documentation_ids_select_their_methods(pasted, tmp_path):
    source = Path(__file__).parent / "programs/Pasted.cs"
    documented = re.sub(r"(?m)^ +(\[.*\n +)?(public|int I|static G)(?! class).*\(", r"/// <x/>\n\g<0>",
                        source.read_text("utf-8"))
    (tmp_path / "Documented.cs").write_text(documented, "utf-8")
    csharp_compiler("-unsafe", "-codepage:65001", "-warn:0", f"-doc:{tmp_path}/ids.xml", f"-out:{tmp_path}/Any.dll",
                    tmp_path / "Documented.cs", references="linux-x64-11.0.0")
    ids = [member.get("name") for member in xml.parse(tmp_path / "ids.xml").iter("member")]
    # Each selects the state machine of an iterator too, whose token is higher.
    firsts = [min(selected(pasted.image, each, "token")) for each in ids]
    assert len(ids) == 22 and firsts == sorted(set(firsts), key=firsts.index)
    assert [each for each in ids if len(selected(pasted.image, each, "token")) > 1] == [f"M:{SIZE}.Each"]


@pytest.mark.parametrize("line, name", [
    (f"{SIZE}:Ändern() (Tier0)", CHANGE),
    (f"Pasted.dll!{SIZE}.Ändern() Line 10\tC#", CHANGE),
    (f"Pasted!{SIZE}.Ändern+0x1a", CHANGE),
    (f"{SIZE}.Ändern()+0x1a", CHANGE),
    (f"00007FFC8A1B2C30 00007f31c2a11191 {SIZE}.Ändern() [/src/Pasted.cs @ 10]", CHANGE),
    (f"; {SIZE}.Ändern()", CHANGE),
    ("// Benchmark: Größe.Ändern: DefaultJob", CHANGE),
    (f"call void [Pasted]{SIZE}::Ändern()", CHANGE),
    ("größe.ändern", CHANGE),
    ("`Größe.Ändern`", CHANGE),
    ("Pasted.Shapes.Box`1[[System.__Canon, System.Private.CoreLib]].Map[[System.Int32, System.Private.CoreLib]]"
     "(System.Func`2<System.__Canon,Int32>, Int32 ByRef, Int32[,], System.Nullable`1<Int32>)", MAP),
    ("Pasted.dll!Pasted.Shapes.Box<string>.Box(string value) Line 12", BOX),
    ("public Box(T value) : base() { }", BOX),
    (f"Pasted.dll!{SIZE}.Count.get() Line 38", COUNT),
    ("public int Count { get; }", COUNT),
    (f"P:{SIZE}.Count", COUNT),
    ("static Größe()", f"void {SIZE}..cctor()"),
    ("public static implicit operator float(Größe size)", f"float {SIZE}.op_Implicit({SIZE} size)"),
    ("public static Größe operator +(Größe left, Größe right)",
     f"{SIZE} {SIZE}.op_Addition({SIZE} left, {SIZE} right)"),
    ("void Take(in decimal price, out ulong total) => total = 0;",
     f"void {SIZE}.Take(in System.Decimal price, out ulong total)"),
    ("Take(byte*, *)", f"void {SIZE}.Take(byte* bytes, nint size)"),
])
def test_what_other_tools_and_people_write(pasted, line, name):
    assert selected(pasted.image, line) == {name}


@pytest.mark.parametrize("line", [
    "Map<U>(Func<T, U>, ref int, int[,], int?) : U",
    "public U Map<U>(Func<T, U>? convert, ref int count, int[,] grid, int? limit = null) where U : new()",
    "Close(Dictionary<T, V>.Enumerator rest, (int, string) pair)",
])
def test_a_generic_declaration_selects_every_instance(pasted, line):
    instances = selected(pasted.image, "Map" if "Map" in line else "Close")
    assert len(instances) > 1 and selected(pasted.image, line) == instances


@pytest.mark.parametrize("line, part", [
    (f"Pasted.dll!{SIZE}.Use.AnonymousMethod__0(int value)", ".<Use>b__0("),
    (f"Pasted.dll!{SIZE}.Use.__Twice|", ".<Use>g__Twice|"),
])
def test_what_visual_studio_calls_generated_code(pasted, line, part):
    (name,) = selected(pasted.image, line)
    assert part in name


@pytest.mark.parametrize("line", [
    "Größe.ändern", "größe.Ändern", "Größe.Take(long)", "Größe.Paint(int)", "Größe:Take(byref)", "long Größe.Use(int)",
    "Box<int>.Put", "Größe:Take(float)", "(", "[", " ", "a<" * 5000, "(" * 5000, "[[" * 5000,
])
def test_what_is_not_there_matches_nothing(pasted, line):
    run("methods", pasted.image, line, status=1)


def test_a_keyword_ignores_the_case_of_any_letter(pasted):
    assert text("methods", pasted.image, "--keyword", "GRÖßE . änd").endswith(f"{CHANGE}\n")


def test_a_capture_spells_callees_as_an_image_does(pasted, tmp_path):
    def callees(source):
        (method,) = document("disasm", source, "Program.Main")["methods"]
        return {line["target"] for line in method["instructions"] if (line["target"] or "").startswith("Pasted.")}

    references = {re.sub(r"^0x\w+  |\+0x0.*", "", line) for line in text("symbolize", pasted.image, *(
        hex(method["rva"]) for method in document("methods", pasted.image)["methods"])).splitlines()}
    assert len(callees(pasted.capture)) > 15 and callees(pasted.capture) <= references

    # Before .NET 10 the names are the JIT's. It does not say what a reference leads to, and gives a pointer, an enum, a
    # bool and a char as an integer.
    older, program = tmp_path / "capture", compile_program("Pasted", tmp_path, "-unsafe", "-codepage:65001", release=9)
    run("jit", "-o", older, "--methods", "Pasted", "--", make_host(tmp_path / "host", 9), program)
    assert len(callees(older)) > 15 and callees(older) - references == {
        "Pasted.Shapes.Box<__Canon>.Map<int>(System.Func<__Canon, int>, ref ?, int[,], int?)",
        f"{SIZE}.Take(ulong, long)", f"{SIZE}.Take(int[][,], byte, ushort)", f"{SIZE}.Take(ref ?, ref ?)",
        f"{SIZE}.Paint(int)"}


@pytest.mark.parametrize("address", ["11191h", "00000000`00011191", "Demo.dll+0x11191", "demo+11191", "0x11191,",
                                     "(/app/Demo.dll + 0x11191)", "[0x11191]:"])
def test_an_address_as_debuggers_write_it(address):
    assert text("symbolize", DEMO, address) == text("symbolize", DEMO, "11191")


def test_an_offset_in_a_module_needs_no_base_and_another_module_s_is_not_named():
    assert "Flow.Sum(int[])+0x11" in text("symbolize", DEMO, "--base", "00007f31`c2a00000", "Demo.dll+0x11191")
    assert text("symbolize", DEMO, "Other.dll+0x11191") == "Other.dll+0x11191  ??\n"
