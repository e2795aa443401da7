#include "formats/elf/elf_writer.h"

#include "base/bytes.h"
#include "base/error.h"

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope::elf {
namespace {

constexpr uint32_t page_size = 0x1000;
constexpr size_t first_reserved_index = 0xff00;

} // namespace

uint64_t Section::size() const {
  uint64_t total = written;
  for (const std::span<const uint8_t> part : parts) {
    total += part.size();
  }
  return total;
}

uint32_t File::add(Section section) {
  if (next_index() + 1 >= first_reserved_index) {
    fail(Problem::limit, "an ELF file cannot have so many sections");
  }
  sections_.push_back(std::move(section));
  return next_index() - 1;
}

void File::encode(dwarf::Buffer& out, const Symbol& symbol) const {
  const auto place = [&] {
    out.fixed(symbol.value, word_);
    out.fixed(symbol.size, word_);
  };
  out.fixed(symbol.name, 4);
  if (word_ == 4) {
    place();
  }
  out.fixed(static_cast<uint8_t>(symbol.kind), 2); // With the default visibility.
  out.fixed(symbol.section, 2);
  if (word_ == 8) {
    place();
  }
}

void File::encode_relocation(dwarf::Buffer& out, uint64_t offset, uint32_t symbol, uint32_t type,
                             std::optional<uint64_t> addend) const {
  out.fixed(offset, word_);
  out.fixed((uint64_t{symbol} << (word_ == 8 ? 32 : 8)) | type, word_);
  if (addend) {
    out.fixed(*addend, word_);
  }
}

void File::encode(dwarf::Buffer& out, const Segment& segment) const {
  const uint32_t permissions = segment.is_executable ? 5 : 4;
  out.fixed(static_cast<uint32_t>(segment.type), 4);
  if (word_ == 8) {
    out.fixed(permissions, 4);
  }
  for (const uint64_t field : {segment.offset, segment.address, segment.address, segment.size, segment.size}) {
    out.fixed(field, word_);
  }
  if (word_ == 4) {
    out.fixed(permissions, 4);
  }
  // The address and the offset must agree in the bits below the alignment.
  const uint64_t difference = (segment.address - segment.offset) | (segment.type == SegmentType::load ? page_size : 4);
  out.fixed(difference & (0 - difference), word_);
}

void File::encode(dwarf::Buffer& out, const Section& section, uint64_t name, uint64_t offset) const {
  out.fixed(name, 4);
  out.fixed(static_cast<uint8_t>(section.type), 4);
  for (const uint64_t field : {uint64_t{section.flags}, section.address, offset, section.size()}) {
    out.fixed(field, word_);
  }
  out.fixed(section.link, 4);
  out.fixed(section.info, 4);
  out.fixed(section.alignment, word_);
  out.fixed(section.entry_size, word_);
}

dwarf::Buffer File::encode_headers(uint64_t section_table, size_t sections) const {
  dwarf::Buffer out;
  out.append(std::array<uint8_t, 16>{0x7f, 'E', 'L', 'F', static_cast<uint8_t>(word_ / 4), 1, 1});
  out.fixed(static_cast<uint8_t>(type_), 2);
  out.fixed(machine_, 2);
  out.fixed(1, 4);     // The version.
  out.fixed(0, word_); // No entry point.
  out.fixed(segments_.empty() ? 0 : header_size(), word_);
  out.fixed(section_table, word_);
  out.fixed(flags_, 4);
  for (const size_t field : std::array<size_t, 6>{header_size(), segments_.empty() ? 0 : segment_size(),
                                                  segments_.size(), section_size(), sections, sections - 1}) {
    out.fixed(field, 2);
  }
  for (const Segment& segment : segments_) {
    encode(out, segment);
  }
  return out;
}

void File::write(Output& out) const {
  std::vector<Section> sections = sections_;
  sections.push_back({".shstrtab", SectionType::strings});
  dwarf::Buffer names;
  names.byte(0);
  for (const Section& section : sections) {
    names.c_string(section.name);
  }
  sections.back().parts = {names.bytes()};

  dwarf::Buffer table;
  table.zeros(section_size());
  uint64_t end = headers_size(segments_.size());
  uint64_t name = 1;
  for (Section& section : sections) {
    section.offset = section.offset.value_or(align_up(end, section.alignment));
    encode(table, section, name, *section.offset);
    name += section.name.size() + 1;
    end = std::max(end, *section.offset + section.size());
  }
  const uint64_t table_offset = align_up(end, word_);
  const dwarf::Buffer headers = encode_headers(table_offset, sections.size() + 1);

  std::ranges::stable_sort(sections, {}, &Section::offset);
  end = headers.size();
  for (const Section& section : sections) {
    const uint64_t offset = section.offset.value_or(0);
    if (offset < end) {
      fail(Problem::unsupported, "the image's layout leaves no room for ", section.name, " at offset ", Hex{offset});
    }
    end = offset + section.written;
    out.reserve(end, section.size() - section.written);
    for (const std::span<const uint8_t> part : section.parts) {
      out.write_at(std::exchange(end, end + part.size()), Bytes(part).chars());
    }
  }
  for (const auto& [offset, bytes] : {std::pair(table_offset, table.chars()), {0, headers.chars()}}) {
    out.reserve(offset, bytes.size());
    out.write_at(offset, bytes);
  }
}

dwarf::Buffer build_id_note(std::span<const uint8_t> id) {
  constexpr uint32_t gnu_build_id = 3;
  dwarf::Buffer note;
  note.fixed(4, 4);
  note.fixed(id.size(), 4);
  note.fixed(gnu_build_id, 4);
  note.c_string("GNU");
  note.append(id);
  note.align(4);
  return note;
}

} // namespace r2rscope::elf
