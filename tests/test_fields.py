"""Fields, elements, calls and checks in a listing, against the runtime, the compiler, GC info and IL."""

import json
import random
import re

import pytest

from harness import (BUILD, CORELIB, cached, csharp_compiler, document, framework, only_method, other_tool, run,
                     sdk_folder, text)
from runtimes import compile_program

# The compiler has no framework for Arm32, and takes x86's.
TARGETS = {"x64": ("linux", "linux-x64-11.0.0"), "arm64": ("linux", "linux-arm64-11.0.0"),
           "x86": ("windows", "win-x86-11.0.0"), "arm": ("linux", "win-x86-11.0.0")}


def precompile(library, architecture, *references):
    system, name = TARGETS[architecture]
    image = library.parent / architecture / library.name
    image.parent.mkdir(exist_ok=True)
    other_tool(cached("nuget/microsoft.netcore.app.crossgen2.linux-x64/11.0.0/tools/crossgen2"), library, "--optimize",
               "--targetarch", architecture, "--targetos", system, "--out", image,
               *(f"--reference={each}" for each in [framework(name) / "*.dll", *references]))
    return [image, "-r", framework(name), "-r", library.parent]


def counts_of(*arguments, **options):
    *lines, counts = other_tool(BUILD / "check_fields", *arguments, **options).splitlines()
    return json.loads(counts), lines


def installed(name):
    return max((sdk_folder().parent.parent / "shared" / name).glob("11.*"))


def test_offsets_are_the_runtimes_for_every_type_of_the_frameworks(tmp_path):
    folders = [installed("Microsoft.NETCore.App"), installed("Microsoft.AspNetCore.App")]
    offsets = other_tool("dotnet", compile_program("FieldOffsets", tmp_path, release=11), *folders)
    counts, lines = counts_of("layouts", folders[0] / CORELIB, *folders, input=offsets)
    assert [line for line in lines if line.startswith("wrong")] == []
    assert counts["fields"] > 50000 and counts.get("unknown types", 0) < counts["types"] / 500, lines


class GeneratedTypes:
    """Random classes and structs in two assemblies, with a method that reads each number and reference."""

    SIMPLE = ["byte", "bool", "short", "char", "int", "float", "long", "double", "nint", "string", "object",
              "System.DayOfWeek"]

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.structs, self.classes, self.readers, self.expected = {}, {}, [], {}
        pair = "public struct Pair<A, B> { public A a; public B b; }\n"
        self.sources = [pair + self.declare(0, 25), self.declare(25, 110)]
        self.sources[1] += "public static class Read {\n" + "\n".join(self.readers) + "\n}"

    def member_type(self):
        """With the paths to its numbers and references, and the field that each ends in."""
        choice = self.random.random()
        if choice < 0.2 and self.structs:
            name = self.random.choice(list(self.structs))
            return name, self.structs[name][-3:]
        first, second = self.random.choices(self.SIMPLE, k=2)
        if choice < 0.3:
            return f"Pair<{first}, {second}>", [(".a", "Pair.a", first), (".b", "Pair.b", second)]
        return first, [("", None, first)]

    def declare(self, first, end):
        source = ""
        for number in range(first, end):
            name, is_struct = f"T{number}", self.random.random() < 0.4
            base = None if is_struct or self.random.random() < 0.3 else self.random.choice([None, *self.classes])
            layout = self.random.choice(["Auto", "Sequential", "Sequential, Pack = 2"] if base is None else ["Auto"])
            body, leaves = "", list(self.classes.get(base, []))[-2:]
            for index in range(self.random.randint(2, 6)):
                type_name, inner = self.member_type()
                body += f" public {type_name} f{number}_{index};"
                leaves += [(f".f{number}_{index}{path}", field or f"{name}.f{number}_{index}", kind)
                           for path, field, kind in inner if path.count(".") < 3]
            interop, keyword = "System.Runtime.InteropServices", "struct" if is_struct else "class"
            source += (f"[{interop}.StructLayout({interop}.LayoutKind.{layout})]"
                       f" public {keyword} {name}{f' : {base}' if base else ''} {{{body} }}\n")
            (self.structs if is_struct else self.classes)[name] = leaves
            for path, field, kind in leaves if first > 0 else []:
                reader = f"M{len(self.readers)}"
                self.readers.append(f"public static {kind} {reader}({'ref ' * is_struct}{name} x) => x{path};")
                self.expected[reader] = field, path.split(".")
        return source


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder, types = tmp_path_factory.mktemp("generated"), GeneratedTypes(22)
    for name, source, references in zip(["Bases", "Derived"], types.sources, [[], [f"-r:{folder}/Bases.dll"]]):
        (folder / f"{name}.cs").write_text(source)
        csharp_compiler("-target:library", f"-out:{folder}/{name}.dll", *references, folder / f"{name}.cs",
                        references="linux-x64-11.0.0")
    return folder, types.expected


@pytest.mark.parametrize("architecture", TARGETS)
def test_offsets_are_those_that_the_compilers_code_uses(generated, architecture):
    folder, expected = generated
    image, *references = precompile(folder / "Derived.dll", architecture, folder / "Bases.dll")
    methods = document("disasm", image, "Read.M*", "--fields", *references)["methods"]
    named = 0
    for method in methods:
        field, path = expected[re.search(r"\.(M\d+)\(", method["name"])[1]]
        lines = [line for line in method["instructions"] if "field" in line]
        read = {line["field"] for line in lines if line["purpose"] == "access"}
        # Code may first take the address of a struct on the way.
        on_the_way = {line["field"].split(".")[1] for line in lines if line["purpose"] == "address"}
        assert read <= {field} and on_the_way <= set(path), method["name"]
        named += len(read)
    assert len(methods) > 300 and named > 0.9 * len(methods)


@pytest.mark.parametrize("name", ["linux-x64-11.0.0", "linux-arm64-11.0.0", "win-x86-11.0.0"])
def test_most_operands_are_named_and_the_il_uses_their_fields(name):
    counts, lines = counts_of("names", *(framework(name) / f"System.{each}.dll" for each in ["Net.Http", "Text.Json"]))
    # An image does not say which variables an async method keeps in its continuation.
    unnamed = [line for line in lines if line.startswith("unnamed operands") and "[async]" not in line]
    assert len(unnamed) < 0.03 * counts["operands"] and counts["named operands"] > 9000
    assert counts["fields"] > 10000 and [line for line in lines if line.startswith("not in IL")] == []


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return compile_program("Shop", tmp_path_factory.mktemp("shop"), "-target:library", release=11)


@pytest.fixture(scope="module", params=TARGETS)
def shop_image(shop, request):
    return precompile(shop, request.param)


def listed(image, pattern, *options):
    return only_method("disasm", *image, pattern, "--fields", *options)


def comments(image, pattern, *options):
    return "\n".join(line.get("comment", "") for line in listed(image, pattern, *options)["instructions"])


@pytest.mark.parametrize("pattern, expected", [
    ("Catalog.Weigh", [r"this\.items", r"\.Length", r"\[\w*\]\.Weight", "bounds check"]),
    ("Catalog.Rename", [r"write barrier: this\.Name"]),
    ("Catalog.First", [r"text\.Length", r"text\[0\]"]),
    ("Catalog.Notify", [r"this\.changed\.Invoke"]),
    ("Catalog.Count", [r"Catalog\.total"]),
    ("Shelf<__Canon>.Matches", [r"virtual .*IEqualityComparer<T>\.Equals\(T, T\)"]),
])
def test_a_listing_reads_like_the_source(shop_image, pattern, expected):
    found = comments(shop_image, pattern)
    assert [each for each in expected if not re.search(each, found)] == [], found


def test_paths_that_disagree_name_only_what_they_share(shop_image):
    method = listed(shop_image, "Catalog.Either")
    assert {line["field"] for line in method["instructions"] if "field" in line} == {"Shop.Ware.Price"}


def test_the_head_sums_a_method_up(shop_image):
    method = listed(shop_image, "Catalog.Costly")
    assert [method[key] for key in ["allocations", "boxes", "bounds_checks", "indirect_calls"]] == [1, 1, 1, 1]
    listing = text("disasm", *shop_image, "Catalog.Costly", "--fields")
    assert "; 1 allocation, 1 box, 1 bounds check, 1 indirect call\n" in listing


def test_no_fields_turns_it_off(shop_image):
    assert "this." not in comments(shop_image, "Catalog.Weigh", "--no-fields")
    assert "boxes" not in listed(shop_image, "Catalog.Costly", "--no-fields")


def test_methods_lists_those_that_box(shop_image):
    (method,) = document("methods", *shop_image, "--with", "boxes")["methods"]
    assert "Catalog.Costly" in method["name"] and method["boxes"] == 1


def test_diff_gates_a_new_bounds_check(shop, tmp_path):
    base, *_ = precompile(shop, "x64")
    new, *_ = precompile(compile_program("Shop", tmp_path, "-target:library", "-define:CHECKED", release=11), "x64")
    run("diff", new, base, "--metric", "bounds-checks", "--max-growth", 0)
    (changed,) = document("diff", base, new, "--metric", "bounds-checks", "--max-growth", 0, status=1)["changed"]
    assert (changed["base_bounds_checks"], changed["new_bounds_checks"]) == (0, 1)


def test_a_capture_names_the_fields_of_the_build_that_ran(tmp_path):
    program, capture = compile_program("Shop", tmp_path, "-define:RUN", release=11), tmp_path / "shop.capture"
    run("jit", "--full-opts", "-o", capture, "--", "dotnet", program)
    method = listed([capture], "Catalog.Weigh")
    fields = {line["field"] for line in method["instructions"] if "field" in line}
    assert fields == {"Shop.Catalog.items", "Shop.Item.Weight"}
    assert method["bounds_checks"] == 1
