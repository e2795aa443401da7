"""Real libraries, compiled for every target, system and instruction set that the compiler offers."""

import re
from collections import Counter

import pytest

from harness import (CORELIB, ROOT, SAMPLES, build_oracle, cached, crossgen2, csharp_compiler, document, framework,
                     only_method, other_tool, run, sdk_folder, text)
from pe import Pe

# The compiler lists riscv64 and loongarch64 too, but comes without their JITs.
REFERENCES = {"x64": "linux-x64-11.0.0", "x86": "win-x86-11.0.0", "arm64": "linux-arm64-11.0.0",
              "arm": "win-x86-11.0.0", "armel": "win-x86-11.0.0"}
NARROW_SYSTEMS = {"x86": {"windows"}, "arm": {"linux", "android"}, "armel": {"linux"}}
APPLE = {"osx", "maccatalyst", "ios", "iossimulator", "tvos", "tvossimulator"}
APX = [f"--codegenopt={option}=1" for option in
       ["EnableApxNDD", "EnableApxPPHint", "EnableApxPP2", "EnableApxZU", "EnableApxConditionalChaining"]]


def compiler():
    return cached("nuget/microsoft.netcore.app.crossgen2.linux-x64/11.0.0/tools/crossgen2")


def offered(option):
    return re.findall(r"'(\w+)'",
                      re.search(rf"Valid switches for --{option} are: (.*?)\.", other_tool(compiler(), "-h"))[1])


def instruction_sets(architecture):
    names = re.search(rf"^{architecture}: (.*)", other_tool(compiler(), "-h"), re.MULTILINE)[1].strip().split(", ")
    # The compiler offers APX for x86, which cannot have it, and then dies.
    return [name for name in names if (name, architecture) != ("apx", "x86")]


def every_instruction_set(architecture):
    return ",".join(name for name in instruction_sets(architecture) if not name.startswith("vectort"))


def hashing():
    return cached("nuget/system.io.hashing/11.0.0/lib/net11.0/System.IO.Hashing.dll")


def references_of(architecture):
    return framework(REFERENCES[architecture])


def compile_for(library, output, architecture, system, *options):
    other_tool(compiler(), library, "--optimize", "--targetarch", architecture, "--targetos", system, "--reference",
               references_of(architecture) / "*.dll", "--out", output, *options)
    return output


def assert_is_read_whole(image, architecture):
    result = document("verify", image, "--round-trip", "-r", references_of(architecture))
    assert result["findings"] == [] and result["summary"]["methods"] > 100, image
    assert "not an instruction" not in text("disasm", image, "-r", references_of(architecture))


@pytest.mark.parametrize("architecture", REFERENCES)
def test_every_system(architecture, tmp_path):
    systems = set(offered("targetos")) - {"browser", "wasi"}
    assert set(offered("targetarch")) == {*REFERENCES, "riscv64", "loongarch64", "wasm"} and len(systems) >= 11
    for system in sorted(systems if architecture in ("x64", "arm64") else systems & NARROW_SYSTEMS[architecture]):
        image = compile_for(hashing(), tmp_path / f"{system}.dll", architecture, system)
        assert_is_read_whole(image, architecture)
        described = document("info", image)["files"][0]
        assert described["architecture"] == ("arm32" if architecture in ("arm", "armel") else architecture)
        assert described["os"] == ("osx" if system in APPLE else "linux" if system == "android" else system)


@pytest.mark.parametrize("architecture", ["x64", "x86", "arm64"])
def test_every_instruction_set(architecture, tmp_path):
    groups = re.search(r"--instruction-set too:\s+(.*)", other_tool(compiler(), "-h"))[1].strip().split(", ")
    groups = [name for name in groups if name.startswith("x86") == (architecture != "arm64")]
    needs = {"vectort256": "avx2,", "vectort512": "avx512,"}
    for name in instruction_sets(architecture) + groups:
        # With the framework in its bubble, the compiler expands the vector methods.
        image = compile_for(hashing(), tmp_path / f"{name}.dll", architecture,
                            "linux" if architecture == "arm64" else "windows",
                            "--inputbubble", "--instruction-set", needs.get(name, "") + name)
        assert_is_read_whole(image, architecture)
        report = document("methods", image, "--conditional", "-r", references_of(architecture))
        conditions = report["image_conditions"] + [each for method in report["methods"]
                                                   for each in method["conditions"]]
        named = {name for each in conditions for name in each.get("present", []) + each.get("absent", [])}
        assert named and all(each[0].isalpha() for each in named), name


# Where the manuals give an instruction two names, the JIT's and ours.
ALIASES = [(r"(vp?cmp)(?:n?(?:eq|[gl][te])|(?:un)?ord)(\w+)", r"\1\2"), (r"vpclmul\w+dq", "vpclmulqdq"),
           (r"tail\.jmp", "jmp"), (r"dup|ins|umov", "mov"), (r"([su])xtl(2?)", r"\1shll\2")]


def same_mnemonic(ours, theirs):
    return ours == theirs or any(match.expand(name) == ours for form, name in ALIASES
                                 if (match := re.fullmatch(form, theirs)))


def compare_with_jit(image, architecture, listing):
    """Every instruction that the JIT printed is one of ours, with the same bytes and mnemonic."""
    ours = {line["bytes"].lower(): re.sub(r"^(lock |rep |\{\w+\} )* *", "", line["text"]).split()[0]
            for method in document("disasm", image, "--bare", "-r", references_of(architecture))["methods"]
            for line in method["instructions"]}
    joined = re.sub(r"F0 +lock *\n +", "F0", listing.read_text())
    theirs = re.findall(r"^ {7,}([0-9A-F]{2,}) +([a-z][\w.]*) (.*)", joined, re.MULTILINE)
    assert len(theirs) > 10_000
    # Addresses are filled in after the JIT prints.
    compared = [(code.lower(), mnemonic) for code, mnemonic, operands in theirs
                if not re.fullmatch("(FF15|E8)0+", code)
                and not re.search(r"reloc|G_M|RWD|HIGH|LOW|:\w+\(|CORINFO|\(\w", operands)]
    if architecture == "arm64":
        compared = [(bytes.fromhex(code)[::-1].hex(), mnemonic) for code, mnemonic in compared]
    wrong = Counter((ours.get(code, "absent"), mnemonic) for code, mnemonic in compared
                    if not same_mnemonic(ours.get(code, "absent"), mnemonic))
    assert wrong == {}
    return {mnemonic for _, mnemonic in compared}


def jit_listing_options(listing):
    return ["--parallelism", "1", "--codegenopt=JitDisasm=*", "--codegenopt=JitDisasmWithCodeBytes=1",
            f"--codegenopt=JitStdOutFile={listing}"]


@pytest.mark.parametrize("architecture, namespace, newest", [
    ("x64", "X86", {"vminmaxpd", "vbitrev", "vbmacxor16x16x16", "vpdpbssd", "vcvttps2ibs"}),
    ("x86", "X86", {"vminmaxpd", "vbitrev", "vpdpbssd"}),
    ("arm64", "Arm", {"ptrue", "sqdmlalb", "cnt", "rax1"}),
])
def test_every_intrinsic_as_the_jit_lists_it(architecture, namespace, newest, tmp_path):
    (tmp_path / "I.cs").write_text(other_tool("dotnet", build_oracle("WriteIntrinsics", tmp_path), namespace))
    other_tool("dotnet", "exec", sdk_folder() / "Roslyn/bincore/csc.dll", "-noconfig", "-nostdlib", "-optimize",
               "-unsafe",
               "-target:library", "-nowarn:SYSLIB5003,SYSLIB5004,SYSLIB0055", f"-out:{tmp_path}/I.dll",
               f"-reference:{framework('linux-x64-11.0.0') / CORELIB}", tmp_path / "I.cs")
    # The compiler fails on a few of them.
    image = compile_for(tmp_path / "I.dll", tmp_path / "out.dll", architecture, "windows", "--inputbubble",
                        "--resilient", "--instruction-set", every_instruction_set(architecture),
                        *jit_listing_options(tmp_path / "jit"))
    assert_is_read_whole(image, architecture)
    assert compare_with_jit(image, architecture, tmp_path / "jit") >= newest
    assert "not an instruction" not in text("disasm", image, "--syntax", "att", "-r", references_of(architecture))


@pytest.mark.parametrize("system", ["linux", "windows"])
def test_apx_in_a_real_library(system, tmp_path):
    image = compile_for(cached("nuget/dnlib/4.5.0/lib/net6.0/dnlib.dll"), tmp_path / "dnlib.dll", "x64", system,
                        "--instruction-set", every_instruction_set("x64"), *APX, *jit_listing_options(tmp_path / "jit"))
    assert_is_read_whole(image, "x64")
    assert compare_with_jit(image, "x64", tmp_path / "jit") >= {"push2p", "pop2p"}
    listing = text("disasm", image)
    assert re.search(r"mov +dword ptr \[rbx\+0x\w+\], r16d +; rbx = this", listing)
    # Every return is found as the end of an epilog, where only the return address is left on the stack.
    run("export", image, "-o", tmp_path / "dnlib.so", "--no-il-listing")
    rows = sorted((int(address, 16), rule) for address, rule in re.findall(
        r"^([0-9a-f]{16}) (\S+)", other_tool("readelf", "--debug-dump=frames-interp", tmp_path / "dnlib.so"),
        re.MULTILINE))
    returns = re.findall(r"pop2?p .*\n(?:;.*\n)*([0-9a-f]{8})  c3 ", listing)
    assert len(returns) > 500 and {dict(rows).get(int(address, 16)) for address in returns[:300]} == {"rsp+8"}


@pytest.mark.parametrize("architecture, system, sets, expected", [
    ("x64", "linux", "x86-64-v4", r"vcvttsd2sis eax, xmm0\n.* add "),
    ("x64", "linux", "x86-64-v4,apx", "vcvttsd2sis eax, xmm0"),
    ("x64", "windows", "x86-64-v4,-optimistic", r"62\w+ +vmovaps .*UWOP_SAVE_XMM128"),
    ("arm64", "osx", "apple-m5", "cnt +w0, w0")])
def test_plain_code_for_a_new_processor(architecture, system, sets, expected, tmp_path):
    csharp_compiler("-target:library", f"-out:{tmp_path}/Plain.dll", ROOT / "tests/programs/Plain.cs",
                    references="linux-x64-11.0.0")
    image = compile_for(tmp_path / "Plain.dll", tmp_path / "out.dll", architecture, system, "--instruction-set", sets)
    assert re.search(expected, text("disasm", image, "--bare", "--unwind"))
    assert document("verify", image)["findings"] == []


@pytest.mark.parametrize("code", ["62f67c0801842408000000", "d5800a", "c4e778990001020304", "0f3aff44240807"])
def test_unknown_bytes_are_one_line_and_a_note(code, tmp_path):
    demo = SAMPLES / "linux-x64/Demo.dll"
    method = max(document("disasm", demo, "--bare")["methods"], key=lambda each: each["size"])
    lines = method["instructions"]
    first = next(index for index, line in enumerate(lines) if line["text"].startswith("call")) + 1
    end = next(line["rva"] for line in lines[first:] if line["rva"] >= lines[first]["rva"] + len(code) // 2)
    pe, start = Pe(demo), lines[first]["rva"]
    image = pe.put(f"{end - start}s", pe.offset(start),
                   bytes.fromhex(code).ljust(end - start, b"\x90")).save(tmp_path / "D.dll")
    (unknown,) = [line for line in only_method("disasm", image, "--rva", hex(start))["instructions"]
                  if line["text"].startswith("db")]
    assert (unknown["rva"], unknown["bytes"]) == (start, code)
    notes = [each for each in document("verify", image, status=None)["findings"] if each["code"] == "code-undecoded"]
    assert [(each["severity"], each["rva"]) for each in notes] == [("note", start)]


@pytest.mark.parametrize("algorithm", ["sha1", "sha256", "sha384", "sha512"])
def test_source_checksums(algorithm, tmp_path):
    source = tmp_path / "S.cs"
    source.write_text("public static class S { public static int Twice(int value) => value * 2; }\n")
    csharp_compiler("-target:library", f"-checksumalgorithm:{algorithm}", f"-out:{tmp_path}/S.dll", source,
                    references="linux-x64-11.0.0")
    (tmp_path / "out").mkdir()
    crossgen2(tmp_path / "S.dll", "--out", tmp_path / "out/S.dll")
    arguments = [tmp_path / "out/S.dll", "Twice", "--pdb", tmp_path / "S.pdb"]
    assert "=> value * 2" in text("disasm", *arguments, "--source")
    (described,) = only_method("dump", *arguments)["source"]["documents"]
    assert described[algorithm] == other_tool(f"{algorithm}sum", source).split()[0]
    source.write_text("// Another file.\n")
    assert "Another file" not in text("disasm", *arguments, "--source", status=None)


def test_metadata_with_pointer_tables(tmp_path):
    edited = tmp_path / "il/System.IO.Hashing.dll"
    edited.parent.mkdir()
    other_tool("dotnet", build_oracle("UnsortMetadata", tmp_path / "oracle"), hashing(), edited,
               "System.IO.Hashing.Crc32")
    assert b"#-\0" in edited.read_bytes()
    names = [{method["name"]
              for method in document("methods", compile_for(il, tmp_path / f"{index}.dll", "x64", "linux"))["methods"]}
             for index, il in enumerate([hashing(), edited])]
    assert names[1] == names[0] | {"int System.IO.Hashing.Crc32.Added(int addedParameter)"}
    assert_is_read_whole(tmp_path / "1.dll", "x64")
    listing = text("disasm", tmp_path / "1.dll", "Crc32.Added", "--il")
    assert "System.IO.Hashing.Crc32.addedField" in listing.replace("::", ".")


def test_version_27_is_known(tmp_path):
    pe = Pe(SAMPLES / "linux-x64/Demo.dll")
    image = pe.put("HH", pe.r2r_header() + 4, 27, 0).save(tmp_path / "Demo.dll")
    assert run("disasm", image).stderr == ""
