#pragma once

// Writes little-endian ELF files of either class (the System V gABI).

#include "base/output.h"
#include "formats/dwarf/buffer.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::elf {

enum class FileType : uint8_t { relocatable = 1, shared = 3 };
enum class SectionType : uint8_t { bits = 1, symbols = 2, strings = 3, rela = 4, note = 7, rel = 9 };
enum class SegmentType : uint32_t { load = 1, note = 4, eh_frame = 0x6474e550 };

namespace section_flag {
constexpr uint32_t allocated = 0x2;
constexpr uint32_t executable = 0x4;
constexpr uint32_t info_link = 0x40;
} // namespace section_flag

struct Section {
  std::string name;
  SectionType type = SectionType::bits;
  uint32_t flags = 0;
  uint64_t address = 0;
  /// A section that has none follows all of those before it.
  std::optional<uint64_t> offset;
  uint32_t alignment = 1;
  uint32_t link = 0;
  uint32_t info = 0;
  uint32_t entry_size = 0;
  /// The contents, which the caller keeps.
  std::vector<std::span<const uint8_t>> parts;

  /// Bytes before those that the caller has written itself, at the section's offset.
  uint64_t written = 0;

  uint64_t size() const;
};

struct Segment {
  SegmentType type = SegmentType::load;
  bool is_executable = false;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t size = 0;
};

struct Symbol {
  enum class Kind : uint8_t { label = 0x00, section = 0x03, local_function = 0x02 };

  /// An offset in the string table.
  uint64_t name = 0;
  uint64_t value = 0;
  uint64_t size = 0;
  uint32_t section = 0;
  Kind kind = Kind::label;
};

class File {
public:
  File(FileType type, uint8_t address_size, uint16_t machine, uint32_t flags)
      : type_(type), word_(address_size), machine_(machine), flags_(flags) {}

  /// Returns its index.
  uint32_t add(Section section);
  void add(const Segment& segment) { segments_.push_back(segment); }
  uint32_t next_index() const { return static_cast<uint32_t>(sections_.size() + 1); }

  /// Of the file header and this many program headers.
  uint32_t headers_size(size_t segments) const {
    return header_size() + static_cast<uint32_t>(segments * segment_size());
  }
  uint32_t symbol_size() const { return word_ == 8 ? 24 : 16; }
  void encode(dwarf::Buffer& out, const Symbol& symbol) const;
  /// `addend` is given for a `rela` section.
  void encode_relocation(dwarf::Buffer& out, uint64_t offset, uint32_t symbol, uint32_t type,
                         std::optional<uint64_t> addend) const;

  /// Everything is laid out before the first byte is written. `out` must be able to seek, and gaps are left as holes.
  void write(Output& out) const;

private:
  uint32_t header_size() const { return word_ == 8 ? 64 : 52; }
  uint32_t segment_size() const { return word_ == 8 ? 56 : 32; }
  uint32_t section_size() const { return word_ == 8 ? 64 : 40; }
  dwarf::Buffer encode_headers(uint64_t section_table, size_t sections) const;
  void encode(dwarf::Buffer& out, const Segment& segment) const;
  void encode(dwarf::Buffer& out, const Section& section, uint64_t name, uint64_t offset) const;

  FileType type_;
  uint8_t word_;
  uint16_t machine_;
  uint32_t flags_;
  std::vector<Section> sections_;
  std::vector<Segment> segments_;
};

/// The contents of a .note.gnu.build-id section.
dwarf::Buffer build_id_note(std::span<const uint8_t> id);

} // namespace r2rscope::elf
