"""`jit -p` and `jit --core` on an ASP.NET app, against the runtime's perf map and ClrMD."""

import re
from collections import Counter
from types import SimpleNamespace

from harness import build_oracle, document, other_tool, run
from processes import dump
from web_app import WebApp

TIERS = {"QuickJitted": "Tier0", "InstrumentedTier": "Instrumented Tier0", "OptimizedTier1": "Tier1",
         "InstrumentedTierOptimized": "Instrumented Tier1", "OptimizedTier1OSR": "Tier1-OSR", "Optimized": "FullOpts",
         "MinOptJitted": "MinOpts"}
KEYWORDS = {"bool": "Boolean", "byte": "Byte", "sbyte": "SByte", "char": "Char", "short": "Int16", "ushort": "UInt16",
            "int": "Int32", "uint": "UInt32", "long": "Int64", "ulong": "UInt64", "float": "Single", "double": "Double",
            "decimal": "Decimal", "nint": "IntPtr", "nuint": "UIntPtr", "string": "String", "object": "Object",
            "void": "Void", "__Canon": "__Canon"}


def take_all(web_dll, folder):
    taken = SimpleNamespace(busy=folder / "busy.capture", live=folder / "live.capture", core=folder / "core",
                            dumped=folder / "dumped.capture")
    with WebApp("dotnet", web_dll, DOTNET_PerfMapEnabled=3, DOTNET_PerfMapJitDumpPath=folder,
                DOTNET_PerfMapShowOptimizationTiers=1) as app:
        app.tell("warm 6000")
        before = app.tell("load")
        taken.said = run("jit", "-o", taken.busy, "-p", app.pid).stderr
        assert app.tell("rest") > before
        run("jit", "-o", taken.live, "-p", app.pid)
        dump(app, taken.core, "--full")
    assert app.process.returncode == 0
    run("jit", "-o", taken.dumped, "--core", taken.core)
    lines = re.findall(r"^(\w+) (\w+) (?!stub )(.*)\[(\w+)\]$", (folder / f"perf-{app.pid}.map").read_text(), re.M)
    taken.mapped = [(int(address, 16), int(size, 16), TIERS[tier]) for address, size, _, tier in lines]
    taken.dynamic = {body for body, line in zip(taken.mapped, lines) if " dynamicClass::" in line[2]}
    oracle = build_oracle("AskClrMd", folder / "oracle")
    taken.ask = lambda what, addresses: other_tool("dotnet", oracle, taken.core, what,
                                                   input="".join(f"{each:x}\n" for each in addresses)).splitlines()
    return taken


def bodies_in(capture):
    return {(method["address"], method["size"], method["tier"])
            for method in document("dump", capture, "--bare")["methods"]}


def check_bodies(taken):
    """The map goes on to the end of the run, in the order of compiling, and keeps dynamic methods that were freed."""
    assert "DOTNET_RichDebugInfo=1" in taken.said
    busy = bodies_in(taken.busy)
    assert len(busy) > 1000 and busy <= set(taken.mapped)
    dynamic = list(taken.dynamic)
    sizes = taken.ask("code", (address for address, _, _ in dynamic))
    freed = {body for body, size in zip(dynamic, sizes, strict=True) if size != str(body[1])}
    assert freed != taken.dynamic
    held = [body for body in taken.mapped if body not in freed]
    for capture in (taken.live, taken.dumped):
        found = bodies_in(capture) - freed
        assert len(found) >= len(busy - freed) and found == set(held[:len(found)])
        assert {"Tier0", "Tier1", "Instrumented Tier0", "Instrumented Tier1", "FullOpts"} <= {body[2] for body in found}
        print(capture.name, len(found), "bodies;", len(freed), "were freed")


def absolute_addresses(capture):
    """The constant of each `mov` of 64 bits that could be an address, with its name."""
    for method in document("disasm", capture)["methods"]:
        for line in method["instructions"]:
            if re.fullmatch(r"4[89]b[89a-f]\w{10}[5-7]\w0000", line.get("bytes", "")):
                yield int.from_bytes(bytes.fromhex(line["bytes"][4:]), "little"), line.get("target")


def words_of(name):
    """ClrMD puts a nested type's arguments after its last part, or leaves them on the first, so order is ignored."""
    words = re.findall(r"\w+|\[,*\]", re.sub(r"`\d+", "", name))
    return Counter(part for word in words for part in (["System", KEYWORDS[word]] if word in KEYWORDS else [word]))


def check_names(taken):
    addresses = list(absolute_addresses(taken.dumped))
    named = [name for _, name in addresses if name and not re.match(r"\S+\.so[.\d]*\+0x", name)]
    print(len(named), "of", len(addresses), "addresses have names")
    assert len(addresses) > 10000 and len(named) >= 0.99 * len(addresses)

    types = {address: name[7:-1] for address, name in addresses if (name or "").startswith("typeof(")
             and not name.startswith("typeof(Continuation of ")}
    theirs = taken.ask("types", types)
    print(len(types), "types")
    assert len(types) > 300
    assert [(ours, other) for ours, other in zip(types.values(), theirs, strict=True)
            if words_of(ours) != words_of(other.replace("System.__Canon", "__Canon"))] == []


def test_a_service_and_its_dump(web_dll, tmp_path):
    """One test, since the app is slow to warm and its dump is large."""
    try:
        taken = take_all(web_dll, tmp_path)
        check_bodies(taken)
        check_names(taken)
    finally:
        (tmp_path / "core").unlink(missing_ok=True)
