"""Damages real images at random, and runs the commands on each under a cap of 2 GB and 5 s of processor time.

A case depends only on its number, the seed and the corpus: `--first N --count 1 --keep FOLDER` makes one again."""

import argparse
import collections
import functools
import json
import multiprocessing
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import FRAMEWORKS, TOOL, document, framework
from pe import Pe

# Only a deadlock can take this long without using its processor time.
WALL_SECONDS = 300
IMAGE_SIZES = range(16 << 10, 256 << 10)
CONTROLS = bytes([*range(10), *range(11, 32), 127])
COMMANDS = ["dump", "disasm", "verify", "size", "export"]


def caps(seconds=5):
    return ["prlimit", f"--as={2 * 10**9}", f"--cpu={seconds}", "--core=0"]


@functools.cache
def images_of(name):
    """Those of a middling size that have code, with their ReadyToRun sections."""
    paths = [path for path in sorted(framework(name).glob("*.dll")) if path.stat().st_size in IMAGE_SIZES]
    return [(Path(file["path"]), file["sections"]) for file in document("info", *paths)["files"]
            if file["kind"] == "r2r" and any(each["id"] == 102 and each["size"] > 100 for each in file["sections"])]


def choose_region(generator, pe, sections):
    """What to aim at, as a name, a file offset and a size."""
    metadata, metadata_size = pe.get("II", pe.offset(pe.directory(14)[0]) + 8)
    section = generator.choice([each for each in sections if each["size"] > 0])
    entry_size = 12 if pe.get("H", pe.machine_at) in (0x8664, 0xFD1D, 0xC020) else 8
    (functions,) = (each for each in sections if each["id"] == 102)
    function = pe.offset(functions["rva"]) + entry_size * generator.randrange(functions["size"] // entry_size)
    (imports,) = (each for each in sections if each["id"] == 101)
    signature_tables = [pe.get("I", pe.offset(imports["rva"]) + at + 12) for at in range(0, imports["size"], 20)]
    signatures = pe.offset(max(signature_tables))
    regions = [
        ("anywhere", 0, len(pe.data)),
        ("PE headers", 0, pe.section_headers[-1] + 40),
        ("CLI header", pe.offset(pe.directory(14)[0]), 72),
        ("ReadyToRun header", pe.r2r_header(), 16 + 12 * len(sections)),
        ("a section", pe.offset(section["rva"]), section["size"]),
        ("a section's start", pe.offset(section["rva"]), min(section["size"], 16)),
        ("metadata headers", pe.offset(metadata), 256),
        ("metadata", pe.offset(metadata), metadata_size),
        ("code", pe.offset(pe.get("I", function)), 512),
        ("unwind and GC info", pe.offset(pe.get("I", function + entry_size - 4)), 256),
        ("signatures", generator.choice([signatures, pe.offset(pe.get("I", signatures))]), 256),
    ]
    return generator.choices(regions, [3, 1, 0.5, 1, 4, 1, 1, 3, 1, 3, 1.5])[0]


def corrupt(generator, pe, sections):
    """Returns what it aimed at."""
    if generator.random() < 0.08:
        size, start = pe.get("II", pe.section_headers[-1] + 16)
        del pe.data[generator.randrange(start + size):]
        return "a cut"
    name, start, size = choose_region(generator, pe, sections)
    for _ in range(generator.choice([1, 1, 2, 4, 16, 64])):
        at = min(start + generator.randrange(size), len(pe.data) - 1)
        elsewhere = generator.randrange(len(pe.data))
        length = generator.choice([2, 4, 8, 64, 512])
        extreme = generator.choice([0, 1, 0x7FFF, 0xFFFF, 0xFFFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
        at, new = generator.choice([
            (at, bytes([pe.data[at] ^ 1 << generator.randrange(8)])),
            (at, bytes([(pe.data[at] + generator.choice([1, -1])) % 256])),
            (at, generator.randbytes(1)),
            (at & ~3, extreme.to_bytes(4, "little")),
            (at, generator.choice([generator.randbytes(length), bytes(length), b"\xff" * length])),
            (at, pe.data[elsewhere:elsewhere + length]),
        ])
        pe.data[at:at + len(new)] = new[:len(pe.data) - at]
    return name


def fault_of(arguments, image, is_cut):
    """Runs one command. Returns its exit status, and what was wrong with the run, if anything."""
    try:
        process = subprocess.run([*caps(), TOOL, *map(str, arguments)], capture_output=True, timeout=WALL_SECONDS)
    except subprocess.TimeoutExpired:
        return None, "hangs"
    status, messages = process.returncode, process.stderr.decode(errors="replace")
    if status not in (0, 1, 2):
        return status, f"ends with {signal.Signals(-status).name if status < 0 else status}"
    # Any other message is of an exception that nothing expected, or of memory running out.
    expected = rf"{re.escape(str(image))}: |\d+ more problems|no precompiled method|  (exists but|nearest|`r2rscope)"
    if other := re.search(rf"^(?!r2rscope: ({expected})).+", messages, re.MULTILINE):
        return status, f"says {other[0]}"
    if (is_cut and status != 2) or (status == 2 and not messages):
        return status, "is silent about damage"
    if any(len(stream.translate(None, CONTROLS)) != len(stream) for stream in (process.stdout, process.stderr)):
        return status, "prints a control character"
    try:
        process.stderr.decode()
        output = process.stdout.decode()
        if "json" in arguments and bool(json.loads(output)["diagnostics"]) != (status == 2):
            return status, "has an exit status that contradicts its diagnostics"
    except ValueError as error:
        return status, f"prints what is not UTF-8 or not JSON: {error}"
    return status, None


def run_case(number, seed, commands=COMMANDS, keep=None):
    """Returns the image, the exit statuses, and the faults."""
    generator = random.Random(f"{seed} {number}")
    original, sections = generator.choice(images_of(FRAMEWORKS[number % len(FRAMEWORKS)]))
    pe = Pe(original)
    aim = corrupt(generator, pe, sections)
    with tempfile.TemporaryDirectory() as folder:
        image = pe.save(Path(folder, original.name))
        form = ["--format", generator.choice(["text", "json"])]
        options = {"dump": ["*", "--section", "all", *form], "disasm": ["--il", *form], "size": form,
                   "verify": ["--round-trip", *form], "export": ["-o", Path(folder, "companion")]}
        results = [(command, *fault_of([command, image, *options[command], "-r", original.parent], image,
                                       aim == "a cut")) for command in commands]
        left = [name for name in os.listdir(folder) if name.startswith(".r2rscope")]
    faults = [f"{command} {fault}" for command, _, fault in results if fault] + [f"leaves {name}" for name in left]
    if faults and keep:
        pe.save(Path(keep, f"{seed}-{number}.dll"))
    return (original, [status for _, status, _ in results],
            [f"case {number}, {aim} of {original.parent.name}/{original.name}: {fault}" for fault in faults])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--commands", nargs="+", default=COMMANDS, choices=COMMANDS)
    parser.add_argument("--keep", type=Path, help="a folder for the images that find faults")
    arguments = parser.parse_args()
    work = functools.partial(run_case, seed=arguments.seed, commands=arguments.commands, keep=arguments.keep)
    images, statuses, fault_count = set(), collections.Counter(), 0
    with multiprocessing.Pool(arguments.jobs) as pool:
        for image, of_case, faults in pool.imap(work, range(arguments.first, arguments.first + arguments.count)):
            images.add(image)
            statuses.update(of_case)
            fault_count += len(faults)
            print(*(f"{fault}\n" for fault in faults), sep="", end="", flush=True)
        pool.close()
        pool.join()
    print(f"{arguments.count} corruptions of {len(images)} images: {fault_count} faults in {statuses.total()} runs;",
          f"exit 0, 1, 2: {statuses[0]}, {statuses[1]}, {statuses[2]};",
          f"largest process {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MiB")
    return 1 if fault_count else 0


if __name__ == "__main__":
    sys.exit(main())
