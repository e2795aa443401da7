#include "formats/dwarf/buffer.h"

#include "base/error.h"

#include <algorithm>

namespace r2rscope::dwarf {
namespace {

uint64_t truncate_signed(int64_t value, unsigned size) {
  const unsigned unused = 64 - (8 * size);
  if ((value << unused) >> unused != value) {
    fail(Problem::limit, "DWARF: ", value, " does not fit in ", 8 * size, " signed bits");
  }
  return (static_cast<uint64_t>(value) << unused) >> unused;
}

/// LEB128 with leading zeros, so that its size is known before its value.
uint64_t padded_uleb(uint64_t value, unsigned size) {
  if (uleb_size(value) > size) {
    fail(Problem::limit, "DWARF: the entry at ", Hex{value}, " is too far into its unit for a typed operation");
  }
  uint64_t bytes = 0;
  for (unsigned index = 0; index < size; ++index) {
    bytes |= (((value >> (7 * index)) & 0x7f) | (index + 1 < size ? 0x80 : 0)) << (8 * index);
  }
  return bytes;
}

} // namespace

const Encoding& Encoding::checked() const {
  const auto is_word = [](uint8_t size) { return size == 4 || size == 8; };
  if ((version != 4 && version != 5) || !is_word(address_size) || !is_word(offset_size)) {
    fail(Problem::unsupported, "DWARF: cannot write version ", version, " with ", address_size, "-byte addresses and ",
         offset_size, "-byte offsets");
  }
  return *this;
}

std::string_view section_name(Section section, const Encoding& encoding) {
  switch (section) {
  case Section::info: return ".debug_info";
  case Section::abbrev: return ".debug_abbrev";
  case Section::str: return ".debug_str";
  case Section::line: return ".debug_line";
  case Section::locations: return encoding.version >= 5 ? ".debug_loclists" : ".debug_loc";
  case Section::ranges: return encoding.version >= 5 ? ".debug_rnglists" : ".debug_ranges";
  case Section::aranges: return ".debug_aranges";
  case Section::addr: return ".debug_addr";
  case Section::frame: return ".debug_frame";
  case Section::eh_frame: break;
  }
  return ".eh_frame";
}

void Buffer::fail_to_fit(uint64_t value, unsigned size) {
  fail(Problem::limit, "DWARF: ", Hex{value}, " does not fit in ", 8 * size, " bits");
}

void Buffer::fixed_signed(int64_t value, unsigned size) { fixed(truncate_signed(value, size), size); }

void Buffer::patch_fixed(size_t offset, uint64_t value, unsigned size) {
  require_fit(value, size);
  if (size == 4) [[likely]] {
    patch(offset, static_cast<uint32_t>(value));
    return;
  }
  for (; size > 0; --size, value >>= 8) {
    patch(offset++, static_cast<uint8_t>(value));
  }
}

void Buffer::patch_signed(size_t offset, int64_t value, unsigned size) {
  patch_fixed(offset, truncate_signed(value, size), size);
}

void Buffer::c_string(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    fail(Problem::usage, "DWARF: a string cannot hold a NUL");
  }
  append(text);
  byte(0);
}

void Buffer::relocate(Relocation::Kind kind, uint32_t target, uint64_t addend, unsigned size) {
  relocations_.emplace_back() = {this->size(), addend, target, kind, static_cast<uint8_t>(size)};
  fixed(addend, size);
}

void Buffer::address(Address address, unsigned size) {
  if (address.symbol == Address::absolute) {
    fixed(address.value, size);
  } else {
    relocate(Relocation::Kind::address, address.symbol, address.value, size);
  }
}

void Buffer::encoded_address(Address address, uint8_t encoding, unsigned address_size) {
  const unsigned width = encoding & 7U;
  const bool is_signed = (encoding & 8U) != 0;
  const bool is_relative = (encoding & 0x70U) == pointer_encoding::pcrel;
  const bool is_constant = !is_relative && address.symbol == Address::absolute;
  if (width > pointer_encoding::udata8 || (width == pointer_encoding::uleb128 && !is_constant)) {
    fail(Problem::usage, "DWARF: the pointer encoding ", Hex{encoding}, " cannot hold this address");
  }
  const unsigned size = width == pointer_encoding::absptr ? address_size : 1U << (width - 1);
  if (!is_constant) {
    relocate(is_relative ? Relocation::Kind::relative_address : Relocation::Kind::address, address.symbol,
             address.value, size);
  } else if (width == pointer_encoding::uleb128) {
    is_signed ? sleb(static_cast<int64_t>(address.value)) : uleb(address.value);
  } else {
    is_signed ? fixed_signed(static_cast<int64_t>(address.value), size) : fixed(address.value, size);
  }
}

void Buffer::section_offset(Section section, uint64_t offset, unsigned size) {
  relocate(Relocation::Kind::section_offset, static_cast<uint32_t>(section), offset, size);
}

void Buffer::die(Die die, Relocation::Kind kind, unsigned size) { relocate(kind, static_cast<uint32_t>(die), 0, size); }

size_t Buffer::begin_length(unsigned offset_size) {
  if (offset_size == 8) {
    fixed(UINT32_MAX, 4);
  }
  little_endian(0, offset_size);
  return size();
}

uint64_t Buffer::length_since(size_t start, unsigned offset_size) const {
  constexpr uint64_t first_reserved = 0xfffffff0;
  if (offset_size == 4 && size() - start >= first_reserved) {
    fail(Problem::limit, "DWARF: a table is too long for the 32-bit format");
  }
  return size() - start;
}

size_t Buffer::first_relocation_from(size_t offset) const {
  return static_cast<size_t>(std::ranges::lower_bound(relocations_, offset, {}, &Relocation::offset) -
                             relocations_.begin());
}

void Buffer::splice_relocations(const Buffer& part, size_t start, size_t end) {
  for (Relocation relocation : std::span(part.relocations_).subspan(part.first_relocation_from(start))) {
    if (relocation.offset >= end) {
      break;
    }
    relocation.offset += size() - start;
    relocations_.push_back(relocation);
  }
}

void Buffer::rebase(const SectionStarts& starts) {
  for (Relocation& relocation : relocations_) {
    if (relocation.kind == Relocation::Kind::section_offset) {
      relocation.addend += starts.at(relocation.target);
      patch_fixed(relocation.offset, relocation.addend, relocation.size);
    }
  }
}

void Buffer::resolve_dies(size_t start, std::span<const uint64_t> die_offsets, uint64_t unit) {
  using Kind = Relocation::Kind;
  size_t kept = first_relocation_from(start);
  for (Relocation relocation : std::span(relocations_).subspan(kept)) {
    if (relocation.kind >= Kind::die_in_unit) {
      if (relocation.target >= die_offsets.size()) {
        fail(Problem::usage, "DWARF: an operand refers to an entry of another unit");
      }
      const uint64_t offset = die_offsets[relocation.target];
      if (relocation.kind != Kind::die_in_section) {
        patch_fixed(relocation.offset,
                    relocation.kind == Kind::die_in_unit ? offset : padded_uleb(offset, relocation.size),
                    relocation.size);
        continue;
      }
      relocation = {relocation.offset, unit + offset, static_cast<uint32_t>(Section::info), Kind::section_offset,
                    relocation.size};
      patch_fixed(relocation.offset, relocation.addend, relocation.size);
    }
    relocations_[kept++] = relocation;
  }
  relocations_.resize(kept);
}

void Buffer::link(uint64_t own_address, std::span<const uint64_t> symbols) {
  for (const Relocation& relocation : relocations_) {
    if (relocation.kind > Relocation::Kind::relative_address) {
      continue;
    }
    if (relocation.target != Address::absolute && relocation.target >= symbols.size()) {
      fail(Problem::usage, "DWARF: symbol ", relocation.target, " has no address");
    }
    const uint64_t value =
        relocation.addend + (relocation.target == Address::absolute ? 0 : symbols[relocation.target]);
    if (relocation.kind == Relocation::Kind::address) {
      patch_fixed(relocation.offset, value, relocation.size);
    } else {
      patch_signed(relocation.offset, static_cast<int64_t>(value - own_address - relocation.offset), relocation.size);
    }
  }
}

void Sections::clear() {
  for (Buffer& buffer : buffers_) {
    buffer.clear();
  }
}

void Sections::place_at(SectionStarts& ends) {
  for (Buffer& buffer : buffers_) {
    buffer.rebase(ends);
  }
  for (size_t index = 0; index < section_count; ++index) {
    ends.at(index) += buffers_.at(index).size();
  }
}

} // namespace r2rscope::dwarf
