#pragma once

// The bytes of a section, or of a part of one, with the places in them that depend on where things end up.
// Everything is little-endian.

#include "base/writers.h"

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace r2rscope::dwarf {

struct Encoding {
  /// 4 or 5.
  uint8_t version = 5;
  /// 4 or 8.
  uint8_t address_size = 8;
  /// 4 for the 32-bit format, 8 for the 64-bit one.
  uint8_t offset_size = 4;

  /// Returns itself, or throws if it is none that we write.
  const Encoding& checked() const;
};

enum class Section : uint8_t { info, abbrev, str, line, locations, ranges, aranges, addr, frame, eh_frame };
constexpr size_t section_count = 10;

std::string_view section_name(Section section, const Encoding& encoding);

/// A number, or a distance from one of the caller's symbols.
struct Address {
  static constexpr uint32_t absolute = UINT32_MAX;

  uint64_t value = 0;
  uint32_t symbol = absolute;

  Address operator+(uint64_t distance) const { return {value + distance, symbol}; }
};

/// A debugging information entry of a Unit.
enum class Die : uint32_t {};

/// The DW_EH_PE constants: a format, to which one base may be added.
namespace pointer_encoding {
constexpr uint8_t absptr = 0x00;
constexpr uint8_t uleb128 = 0x01;
constexpr uint8_t udata2 = 0x02;
constexpr uint8_t udata4 = 0x03;
constexpr uint8_t udata8 = 0x04;
constexpr uint8_t sleb128 = 0x09;
constexpr uint8_t sdata2 = 0x0a;
constexpr uint8_t sdata4 = 0x0b;
constexpr uint8_t sdata8 = 0x0c;
constexpr uint8_t pcrel = 0x10;
constexpr uint8_t datarel = 0x30;
} // namespace pointer_encoding

/// The bytes that it applies to hold the addend.
struct Relocation {
  enum class Kind : uint8_t {
    /// `target` is a symbol.
    address,
    /// The same, less the address of the bytes themselves.
    relative_address,
    /// `target` is a Section.
    section_offset,
    // For the rest, `target` is a Die. Writing its unit resolves them.
    die_in_unit,
    die_in_unit_leb128,
    die_in_section,
  };

  uint64_t offset = 0;
  uint64_t addend = 0;
  uint32_t target = 0;
  Kind kind = Kind::address;
  uint8_t size = 0;
};

constexpr unsigned uleb_size(uint64_t value) { return static_cast<unsigned>(70 - __builtin_clzll(value | 1)) / 7; }

constexpr unsigned sleb_size(int64_t value) {
  return uleb_size(static_cast<uint64_t>(value < 0 ? ~value : value) << 1);
}

/// Where each section of one set starts in another.
using SectionStarts = std::array<uint64_t, section_count>;

/// A number that does not fit its field throws.
class Buffer : public ByteWriter {
public:
  const std::vector<Relocation>& relocations() const { return relocations_; }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): none is cleared through its base.
  void clear() {
    ByteWriter::clear();
    relocations_.clear();
  }

  void uleb(uint64_t value) { leb128(value); }

  void sleb(int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) {
      byte(static_cast<uint8_t>(value | 0x80));
    }
    byte(static_cast<uint8_t>(value & 0x7f));
  }

  void fixed(uint64_t value, unsigned size) {
    require_fit(value, size);
    little_endian(value, size);
  }

  void fixed_signed(int64_t value, unsigned size);
  /// With its NUL. It must have no other.
  void c_string(std::string_view text);
  void address(Address address, unsigned size);
  /// A base other than `pcrel` is for the caller to subtract.
  void encoded_address(Address address, uint8_t encoding, unsigned address_size);
  void section_offset(Section section, uint64_t offset, unsigned size);
  void die(Die die, Relocation::Kind kind, unsigned size);

  /// Writes a table's initial length field, and returns what `end_length` needs to fill it in.
  size_t begin_length(unsigned offset_size);
  void end_length(size_t start, unsigned offset_size) {
    patch_fixed(start - offset_size, length_since(start, offset_size), offset_size);
  }
  void patch_fixed(size_t offset, uint64_t value, unsigned size);
  void patch_signed(size_t offset, int64_t value, unsigned size);

  /// Appends the bytes of `part` from `start` to `end`, with their relocations.
  void splice(const Buffer& part, size_t start, size_t end) {
    if (!part.relocations_.empty()) {
      splice_relocations(part, start, end);
    }
    append(part.chars().substr(start, end - start));
  }
  void splice(const Buffer& part) { splice(part, 0, part.size()); }

  /// Moves the section offsets, for sections that are put after others.
  void rebase(const SectionStarts& starts);
  /// Fills in references to entries, from byte `start` on. The offsets count from `unit`, an offset in .debug_info.
  void resolve_dies(size_t start, std::span<const uint64_t> die_offsets, uint64_t unit);
  /// Fills in addresses as a linker would, given this buffer's own address and those of the symbols.
  void link(uint64_t own_address, std::span<const uint64_t> symbols);

private:
  static void require_fit(uint64_t value, unsigned size) {
    if (size < 8 && (value >> (8 * size)) != 0) [[unlikely]] {
      fail_to_fit(value, size);
    }
  }

  [[noreturn, gnu::cold]] static void fail_to_fit(uint64_t value, unsigned size);
  void splice_relocations(const Buffer& part, size_t start, size_t end);
  void relocate(Relocation::Kind kind, uint32_t target, uint64_t addend, unsigned size);
  uint64_t length_since(size_t start, unsigned offset_size) const;
  size_t first_relocation_from(size_t offset) const;

  /// By offset.
  std::vector<Relocation> relocations_;
};

/// The sections that some units have written. Sets that were made apart, as on several threads, can be joined.
class Sections {
public:
  Buffer& operator[](Section section) { return buffers_.at(static_cast<size_t>(section)); }
  const Buffer& operator[](Section section) const { return buffers_.at(static_cast<size_t>(section)); }

  /// Makes these sections right for a place at `ends`, and moves `ends` past them. The sections of several sets
  /// then only need to be written one after another.
  void place_at(SectionStarts& ends);
  /// Keeps their memory.
  void clear();

private:
  std::array<Buffer, section_count> buffers_;
};

} // namespace r2rscope::dwarf
