"""Just enough PE for tests to find bytes by address and to make altered copies of an image."""

import struct


class Pe:
    def __init__(self, path):
        self.data = bytearray(path.read_bytes())
        coff = self.get("I", 0x3C) + 4
        optional = coff + 20
        is_wide = self.get("H", optional) == 0x20B
        self.machine_at = coff
        self.image_base = self.get("Q", optional + 24) if is_wide else self.get("I", optional + 28)
        self.directories = optional + (112 if is_wide else 96)
        first = optional + self.get("H", coff + 16)
        self.section_headers = [first + 40 * index for index in range(self.get("H", coff + 2))]

    def get(self, layout, offset):
        values = struct.unpack_from("<" + layout, self.data, offset)
        return values if len(values) > 1 else values[0]

    def put(self, layout, offset, *values):
        struct.pack_into("<" + layout, self.data, offset, *values)
        return self

    def offset(self, rva):
        for header in self.section_headers:
            size, start, _, file_offset = self.get("IIII", header + 8)
            if start <= rva < start + size:
                return file_offset + rva - start
        raise ValueError(f"no section holds {rva:#x}")

    def directory(self, index):
        return self.get("II", self.directories + 8 * index)

    def r2r_header(self):
        exports = self.directory(0)[0]  # A composite's only export is its header.
        addresses = exports and self.get("I", self.offset(exports) + 28)
        pointer = self.offset(addresses or self.directory(14)[0] + 64)
        return self.offset(self.get("I", pointer))

    def r2r_section_entry(self, section_id):
        """The file offset of a section's id, address and size in the ReadyToRun header."""
        entries = (self.r2r_header() + 16 + 12 * index for index in range(self.get("I", self.r2r_header() + 12)))
        return next(entry for entry in entries if self.get("I", entry) == section_id)

    def r2r_section(self, section_id):
        return self.offset(self.get("I", self.r2r_section_entry(section_id) + 4))

    def with_pdata_section(self):
        """llvm-readobj finds runtime functions by section name, so the relocations give up their section for it."""
        rva, size = self.directory(3)
        self.put("II", self.directories + 8 * 5, 0, 0)
        return self.put("8sIIII", self.section_headers[-1], b".pdata", size, rva, size, self.offset(rva))

    def replace(self, old, new):
        assert len(old) == len(new) and old in self.data
        self.data = self.data.replace(old, new)
        return self

    def save(self, path):
        path.write_bytes(self.data)
        return path
