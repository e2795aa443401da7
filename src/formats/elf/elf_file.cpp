#include "formats/elf/elf_file.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// Offsets in the 32-bit file header. In the 64-bit one they lie 12 bytes later.
constexpr size_t segment_size_at = 0x2a;
constexpr size_t segment_count_at = 0x2c;
constexpr size_t section_size_at = 0x2e;
constexpr size_t section_count_at = 0x30;
constexpr size_t section_names_at = 0x32;

constexpr uint32_t interpreter_segment = 3;

} // namespace

bool ElfFile::has_signature(Bytes file) { return file.starts_with("\177ELF\1\1") || file.starts_with("\177ELF\2\1"); }

ElfFile::ElfFile(Bytes file) : file_(file.as("ELF header")), is_wide_(file_.read<uint8_t>(4) == 2) {}

uint64_t ElfFile::word(Bytes bytes, size_t narrow_offset, size_t wide_offset) const {
  return is_wide_ ? bytes.read<uint64_t>(wide_offset) : bytes.read<uint32_t>(narrow_offset);
}

uint16_t ElfFile::header_field(size_t narrow_offset) const {
  return file_.read<uint16_t>(narrow_offset + (is_wide_ ? 12 : 0));
}

std::vector<ElfFile::Segment> ElfFile::segments() const {
  std::vector<Segment> all;
  for (size_t index = 0; index < header_field(segment_count_at); ++index) {
    const Bytes entry = file_.from(word(file_, 0x1c, 0x20)).from(index * header_field(segment_size_at));
    all.push_back({entry.read<uint32_t>(0), word(entry, 4, 8), word(entry, 8, 0x10), word(entry, 0x10, 0x20)});
  }
  return all;
}

uint64_t ElfFile::expected_size() const {
  uint64_t end = word(file_, 0x20, 0x28) + (uint64_t{header_field(section_count_at)} * header_field(section_size_at));
  for (const Segment& segment : segments()) {
    end = std::max(end, segment.offset + segment.size);
  }
  return end;
}

bool ElfFile::is_program() const {
  return std::ranges::any_of(segments(), [](const Segment& each) { return each.type == interpreter_segment; });
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  std::vector<Symbol> all;
  const Bytes table = section(".symtab");
  for (size_t at = 0; at < table.size(); at += is_wide_ ? 24 : 16) {
    if (const Symbol symbol{word(table.from(at), 4, 8), word(table.from(at), 8, 0x10)}; symbol.size > 0) {
      all.push_back(symbol);
    }
  }
  return all;
}

std::vector<ElfFile::Function> ElfFile::functions() const {
  constexpr uint8_t function_type = 2;
  constexpr size_t longest_name = 4096;
  const bool is_stripped = !has_section(".symtab");
  const Bytes table = section(is_stripped ? ".dynsym" : ".symtab");
  const Bytes names = section(is_stripped ? ".dynstr" : ".strtab");
  std::vector<Function> all;
  for (size_t at = 0; at < table.size(); at += is_wide_ ? 24 : 16) {
    const Bytes entry = table.from(at);
    if ((entry.read<uint8_t>(is_wide_ ? 4 : 12) & 15) == function_type && word(entry, 8, 0x10) > 0) {
      all.push_back(
          {word(entry, 4, 8), word(entry, 8, 0x10), names.clip(entry.read<uint32_t>(0), longest_name).c_string()});
    }
  }
  return all;
}

uint64_t ElfFile::section_address(std::string_view name) const {
  const std::optional<Bytes> header = section_header(name);
  return header ? word(*header, 0x0c, 0x10) : 0;
}

std::vector<std::pair<std::string_view, uint64_t>> ElfFile::exports() const {
  constexpr size_t longest_name = 0x400;
  const Bytes table = section(".dynsym");
  const Bytes names = section(".dynstr");
  std::vector<std::pair<std::string_view, uint64_t>> all;
  for (size_t at = 0; at < table.size(); at += is_wide_ ? 24 : 16) {
    if (const uint64_t address = word(table.from(at), 4, 8); address != 0) {
      all.emplace_back(names.clip(table.read<uint32_t>(at), longest_name).c_string(), address);
    }
  }
  return all;
}

std::optional<uint64_t> ElfFile::find_export(std::string_view name) const {
  for (const auto& [each, address] : exports()) {
    if (each == name) {
      return address;
    }
  }
  return std::nullopt;
}

Bytes ElfFile::section(std::string_view name) const {
  const std::optional<Bytes> header = section_header(name);
  return header ? file_.as("ELF section").slice(word(*header, 0x10, 0x18), word(*header, 0x14, 0x20)) : Bytes();
}

std::optional<Bytes> ElfFile::section_header(std::string_view name) const {
  const auto entry = [&](size_t index) {
    return file_.from(word(file_, 0x20, 0x28)).from(index * header_field(section_size_at));
  };
  for (size_t index = 0; index < header_field(section_count_at); ++index) {
    const Bytes names = file_.from(word(entry(header_field(section_names_at)), 0x10, 0x18));
    if (names.clip(entry(index).read<uint32_t>(0), name.size() + 1).c_string() == name) {
      return entry(index);
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
