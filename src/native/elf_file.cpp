#include "native/elf_file.h"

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

bool ElfFile::is_program() const {
  const Bytes segments = file_.from(word(file_, 0x1c, 0x20));
  for (size_t index = 0; index < header_field(segment_count_at); ++index) {
    if (segments.read<uint32_t>(index * header_field(segment_size_at)) == interpreter_segment) {
      return true;
    }
  }
  return false;
}

bool ElfFile::has_section(std::string_view name) const {
  const auto section = [&](size_t index) {
    return file_.from(word(file_, 0x20, 0x28)).from(index * header_field(section_size_at));
  };
  for (size_t index = 0; index < header_field(section_count_at); ++index) {
    const Bytes names = file_.from(word(section(header_field(section_names_at)), 0x10, 0x18));
    if (names.clip(section(index).read<uint32_t>(0), name.size() + 1).c_string() == name) {
      return true;
    }
  }
  return false;
}

} // namespace r2rscope
