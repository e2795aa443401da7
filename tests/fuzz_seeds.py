"""Cuts the fuzz targets' first inputs from the samples: fuzz_seeds.py FOLDER

The corpus, if it is there, adds the blobs and sections of the versions that the samples lack."""

import hashlib
import itertools
import json
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from bundles import bundle
from harness import CACHE, ROOT, SAMPLES, document, run
from processes import dump, held
from runtimes import compile_program
from test_wasm import compile_for_wasm

LARGEST_PART = 8192


def selector(image):
    """What target_of reads. It takes a major version for its last minor one, and 9.3 changed the GC info."""
    major, minor = map(int, image["r2r_version"].split("."))
    major = 8 if (major, minor) < (9, 3) and major == 9 else major
    architecture = ["x64", "x86", "arm64", "arm32"].index(image["architecture"])
    return bytes([architecture | (image["os"] == "windows") << 2 | major << 3])


def parts_of_image(path):
    def ask(*arguments):
        return document(*arguments, path, "--raw", status=None)

    tables = ask("dump")
    if "image" not in tables:
        return
    first = selector(tables["image"])
    for method in tables["methods"]:
        yield "debug_info", first + bytes.fromhex(method.get("raw_debug_info", ""))
        yield "gc_info", first + bytes.fromhex(method.get("gc", {}).get("raw", ""))
        for function in method["functions"]:
            yield "unwind", first + bytes.fromhex(function.get("unwind", {}).get("raw", "") + function["raw"][:64])
    for section in ask("dump", "--section", "all").get("sections", []):
        yield "section", bytes([section["id"]]) + bytes.fromhex(section["raw"])
        for cell in (cell for entry in section.get("entries", []) for cell in entry.get("cells", [])):
            yield "signature", first + bytes.fromhex(cell.get("signature", ""))


def parts_of_assembly(data):
    """In an IL-only file the bodies lie before the metadata. A fat header starts with its flags and size."""
    root = data.index(b"BSJB")
    yield "metadata", data[root:]
    for header in re.finditer(rb"[\x03\x0b\x13\x1b]\x30", data[:root]):
        yield "il", data[header.start():header.start() + 12 + struct.unpack_from("<I", data, header.end() + 2)[0] + 80]


def embedded_pdbs(data):
    for found in re.finditer(b"MPDB", data):
        yield "pdb", zlib.decompressobj(-15).decompress(data[found.end() + 4:])


def macho_with(data):
    """One segment of one section, and a symbol table that names it as a composite's header."""
    names, start = b"\0_RTR_HEADER\0", 32 + 152 + 24
    header = struct.pack("<8I", 0xFEEDFACF, 0x01000007, 3, 6, 2, 152 + 24, 0, 0)
    segment = struct.pack("<II16s4Q4I", 0x19, 152, b"__TEXT", 0, start + len(data), 0, start + len(data), 5, 5, 1, 0)
    section = struct.pack("<16s16sQQ8I", b"__text", b"__TEXT", start, len(data), start, *[0] * 7)
    table = struct.pack("<6I", 2, 24, start + len(data), 1, start + len(data) + 16, len(names))
    return header + segment + section + table + data + struct.pack("<IBBHQ", 1, 0x0F, 1, 0, start) + names


def recordings(folder):
    """Of a process that maps a sample's code as the runtime does, at a path that lies below the samples."""
    image = SAMPLES / "linux-x64/Demo.dll"
    program = f"""import mmap; file = open({str(image)!r}); sum(range(300000))
code = mmap.mmap(file.fileno(), 8192, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC)"""
    for options in [[], ["-g"], ["-z"], ["-e", "cpu-clock,task-clock"]]:
        for output in [str(folder / "perf.data"), "-"]:
            piped = subprocess.run(["perf", "record", "-q", "-N", "-F", "500", *options, "-o", output, "--",
                                    sys.executable, "-c", program], capture_output=True, check=True).stdout
            data = piped if output == "-" else Path(output).read_bytes()
            yield "perf_data", data.replace(bytes(SAMPLES), b"/" * len(bytes(SAMPLES)))


def traces(folder):
    """With the events that `jit` asks for. The reader accepts a trace that is cut short."""
    header = (ROOT / "src/formats/nettrace/runtime_events.h").read_text()
    (providers,) = re.findall(r'runtime_event_config =\s*"(.*)"', header)
    (folder / "app.json").write_text(json.dumps({"runtimeOptions": {
        "rollForward": "LatestMajor", "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}))
    settings = {"DOTNET_RichDebugInfo": "1", "DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeConfig": providers,
                "DOTNET_EventPipeOutputPath": str(folder / "trace"), "DOTNET_EventPipeRundown": "0",
                "DOTNET_EventPipeEnableStackwalk": "0", "DOTNET_TieredCompilation": "0"}
    subprocess.run(["dotnet", "exec", "--runtimeconfig", str(folder / "app.json"), str(SAMPLES / "il/Demo.dll")],
                   env={**os.environ, **settings}, capture_output=True)
    yield "nettrace", (folder / "trace").read_bytes()


def profiles(folder):
    program = compile_program("Reflected", folder, "-unsafe")
    for name in ("hot", "foreign"):
        run("jit", "-o", folder / "capture", "--", "dotnet", program, name,
            env=os.environ | {"DOTNET_TieredPGO_InstrumentOnlyHotCode": "0"})
        run("export", folder / "capture", "--as", "mibc", "-o", folder / "a.mibc")
        yield "mibc", (folder / "a.mibc").read_bytes()
    with zipfile.ZipFile(folder / "zipped", "w") as archive:
        archive.write(folder / "a.mibc", "a.mibc.dll")
    yield "mibc", (folder / "zipped").read_bytes()


def small_core():
    """One mapping of the runtime, which holds its descriptor and a description of a few fields."""
    base, path = 0x10000, b"/libcoreclr.so\0\0"
    layout = json.dumps({"contracts": {"ExecutionManager": "c1"}, "types": {"MethodTable": {"Module": [8, "pointer"]}},
                         "globals": {"ObjectMethodTable": [[0], "pointer"]}}).encode()
    memory = struct.pack("<8sIIQIIQQ", b"DNCCDAC", 1, len(layout), base + 48, 1, 0, base + 40, base + 16) + layout
    files = struct.pack("<5Q", 1, 4096, base, base + len(memory), 0) + path
    note = struct.pack("<III8s", 5, len(files), 0x46494C45, b"CORE") + files
    header = b"\x7fELF\2\1".ljust(16, b"\0") + struct.pack("<HHIQQQI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
    segments = [(4, 176, 0, len(note)), (1, 176 + len(note), base, len(memory))]
    return header + b"".join(struct.pack("<II6Q", kind, 0, offset, address, 0, size, size, 0)
                             for kind, offset, address, size in segments) + note + memory


def dump_for_process(folder):
    """The program stays beside the dump, which names it."""
    folder.mkdir(parents=True, exist_ok=True)
    with held("dotnet", compile_program("Held", folder.resolve()), DOTNET_RichDebugInfo="1") as process:
        dump(process, folder / "process.core", "--withheap")


def archives(folder):
    small = {"a.json": b"{}" * 50, "de/b.dll": b"MZ", "App": bundle([(b"a.json", b"{}", 0)]), "empty/": b""}
    stock = {"Stock.dll": (SAMPLES / "bubble/Stock.dll").read_bytes()}
    for files, packing in itertools.product([small, stock], [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]):
        with zipfile.ZipFile(folder / "a.zip", "w", packing) as archive:
            for name, contents in files.items():
                with archive.open(name, "w", force_zip64=name == "App") as member:
                    member.write(contents)
        yield "archive", (folder / "a.zip").read_bytes()


def modules(folder):
    for name in ("Stock", "Demo"):
        compile_for_wasm(SAMPLES / f"il/{name}.dll", "--out", folder / "a.wasm")
        yield from [(target, (folder / "a.wasm").read_bytes()) for target in ("pe", "wasm")]


def all_seeds(scratch):
    yield "core", small_core()
    yield from (("process", random.Random(seed).randbytes(8 << seed % 10)) for seed in range(40))
    images = sorted(SAMPLES.glob("*/*.dll"))
    captures = sorted(SAMPLES.glob("*/*.capture"))
    for path in images + captures + sorted(CACHE.glob("corpus/*/System.Net.Ping.dll")):
        yield from ((target, data) for target, data in parts_of_image(path) if len(data) <= LARGEST_PART)
    for data in map(Path.read_bytes, images):
        yield from [("pe", data), ("pipeline", data), ("pipeline", data + b"\0"), *embedded_pdbs(data)]
    for data in map(Path.read_bytes, captures):
        yield from [("capture", data), ("capture", data + b"\0")]
    for path in sorted(SAMPLES.glob("il/*.dll")):
        yield from parts_of_assembly(path.read_bytes())
    for path in sorted(SAMPLES.glob("*/*.pdb")):
        yield "pdb", path.read_bytes()
    for version in (1, 2, 6):
        yield "bundle", bundle([(b"a.json", b"{}", 0), (b"de/b.dll", b"MZ", 0)], version)
    yield "bundle", bundle([(b"a.json", zlib.compress(b"{}" * 50)[2:-4], 100)])
    composite = [(path.name.encode(), path.read_bytes(), 0) for path in sorted(SAMPLES.glob("composite/*.dll"))]
    yield from [("pipeline", bundle(composite)), ("pe", bundle([]))]
    yield "pe", macho_with(b"RTR\0" + (SAMPLES / "composite/Shop.r2r.dll").read_bytes().partition(b"RTR\0")[2][:200])
    yield from archives(scratch)
    yield from modules(scratch)
    yield from profiles(scratch)
    yield from recordings(scratch)
    yield from traces(scratch)


def main(folder):
    dump_for_process(Path(folder))
    with tempfile.TemporaryDirectory() as scratch:
        for target, data in all_seeds(Path(scratch)):
            Path(folder, target).mkdir(parents=True, exist_ok=True)
            Path(folder, target, hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main(*sys.argv[1:])
