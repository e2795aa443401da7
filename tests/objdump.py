"""x86 and x64 code as GNU objdump reads it."""

import re

from harness import other_tool
from pe import Pe


def instructions_by_objdump(image, methods, machine, folder):
    """The text of each instruction of the methods, by address."""
    # Methods keep their addresses, with one-byte instructions between them, so objdump cannot lose its step there.
    pe = Pe(image)
    first = methods[0]["rva"]
    code = bytearray(b"\xcc" * (methods[-1]["rva"] + methods[-1]["size"] - first))
    inside = bytearray(len(code))
    for method in methods:
        place = slice(method["rva"] - first, method["rva"] - first + method["size"])
        code[place] = memoryview(pe.data)[pe.offset(method["rva"]):][:method["size"]]
        inside[place] = b"\1" * method["size"]
    (folder / "code").write_bytes(code)
    listing = other_tool("objdump", "-D", "-z", "-b", "binary", "-m", machine, "-M", "intel", "--no-show-raw-insn",
                         folder / "code")
    lines = ((int(offset, 16), text) for offset, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", listing, re.MULTILINE))
    return {first + offset: text for offset, text in lines if inside[offset]}
