"""Single-file bundles that no bundler would write."""

import hashlib
import struct

MARKER = hashlib.sha256(b".net core bundle\n").digest()
# The least that passes for an ELF program: a header, and a segment that names a loader.
HOST = struct.pack("<4sBBB9xHHI8xQ12xHHH6xI52x", b"\x7fELF", 2, 1, 1, 3, 62, 1, 64, 64, 56, 1, 3)


def bundle(members, version=6):
    """Each member is a name of under 128 bytes, its stored bytes, and its size if those are compressed, or else 0."""
    start, contents = len(HOST) + 8 + len(MARKER), b""
    manifest = struct.pack("<III", version, 0, len(members)) + b"\2id" + bytes(40) * (version >= 2)
    for name, stored, size in members:
        manifest += struct.pack("<QQ", start + len(contents), size or len(stored))
        manifest += struct.pack("<Q", size and len(stored)) * (version >= 6) + bytes([1, len(name)]) + name
        contents += stored
    return HOST + struct.pack("<Q", start + len(contents)) + MARKER + contents + manifest
