#pragma once

#include "base/block_writer.h"
#include "export/context.h"
#include "formats/elf/elf_writer.h"

#include <array>
#include <deque>

namespace r2rscope {

/// Joins units into the companion. .debug_info, which is the largest part, is written as the units arrive.
class ElfLayout {
public:
  /// `out` must be able to seek.
  ElfLayout(Output& out, const ExportContext& context);

  /// Changes the offsets in the unit.
  void add(UnitOutput& unit);
  void finish();

private:
  struct Placement {
    uint64_t offset = 0;
    uint64_t address = 0;
  };

  uint64_t size_of(dwarf::Section section) const { return sizes_.at(static_cast<size_t>(section)); }
  std::span<const uint8_t> keep(dwarf::Buffer buffer) { return kept_.emplace_back(std::move(buffer)).bytes(); }
  uint64_t offset_of(const AddressMap::Segment& segment) const;
  uint64_t place_info() const;

  elf::Section joined(dwarf::Section section) const;
  elf::Section text_section() const;
  void add_object_sections();
  Placement place_tables(uint64_t size) const;
  void add_loaded_sections();
  void add_text();
  void add_process_sections();
  uint64_t size_of_tables() const;
  void add_unwind_tables(const Placement& place);
  uint32_t add_symbols();
  void add_relocations(dwarf::Section section, uint32_t symbols);

  Output& out_;
  const ExportContext& context_;
  const ElfMachine& machine_;
  elf::File file_;
  /// The units so far. Only an object file keeps their .debug_info, and the relocations of all sections.
  UnitOutput whole_;
  dwarf::SectionStarts sizes_{};
  uint64_t info_offset_;
  BlockWriter info_;
  std::array<uint32_t, dwarf::section_count> indices_{};
  /// From the first byte that has a symbol to the last.
  RvaRange code_;
  /// The first, where there are several.
  uint32_t text_index_ = 0;
  uint64_t headers_end_ = 0;
  /// It comes after those that are loaded.
  elf::Segment search_segment_;
  std::deque<dwarf::Buffer> kept_;
};

} // namespace r2rscope
