// perf turns an address into an offset in the image's file, and looks that offset up in the companion. So the code
// has the same offset in both files, as well as the same address. perf reads unwind tables through the image's
// mappings too, so those take the offset and address of the image's data.

#include "export/elf_layout.h"

#include "export/elf_file.h"

#include <algorithm>
#include <deque>

namespace r2rscope {
namespace {

using dwarf::Section;

constexpr uint32_t page_size = 0x1000;
/// The headers, the code, the unwind tables, the note and the search table.
constexpr size_t most_segments = 5;

struct Placement {
  uint64_t offset = 0;
  uint64_t address = 0;
  bool is_mapped = false;
};

class ElfLayout {
public:
  ElfLayout(const ExportContext& context, std::span<UnitOutput> units)
      : context_(context), units_(units), machine_(context.abi.traits().elf),
        file_(context.relocatable ? elf::FileType::relocatable : elf::FileType::shared, context.encoding.address_size,
              machine_.number, machine_.flags) {
    Rva end{};
    code_.rva = context.relocatable ? context.text.range.rva : Rva{UINT32_MAX};
    for (UnitOutput& unit : units) {
      for (dwarf::SearchEntry entry : unit.frames) {
        entry.description += size_of(Section::eh_frame);
        frames_.push_back(entry);
      }
      unit.sections.place_at(sizes_);
      for (const UnitOutput::Symbol& symbol : unit.symbols) {
        code_.rva = std::min(code_.rva, symbol.code.rva);
        end = std::max(end, symbol.code.end());
      }
      summary_.symbols += unit.symbols.size();
    }
    code_.size = summary_.symbols > 0 ? end - code_.rva : 0;
  }

  CompanionSummary write(Output& out) {
    context_.relocatable ? add_object_sections() : add_loaded_sections();
    for (size_t index = 0; index < dwarf::section_count; ++index) {
      if (const auto section = static_cast<Section>(index); section != Section::eh_frame && size_of(section) > 0) {
        indices_.at(index) = file_.add(joined(section));
      }
    }
    const uint32_t symbols = add_symbols();
    for (size_t index = 0; index < dwarf::section_count && context_.relocatable; ++index) {
      add_relocations(static_cast<Section>(index), symbols);
    }
    file_.write(out);
    return summary_;
  }

private:
  uint64_t size_of(Section section) const { return sizes_.at(static_cast<size_t>(section)); }
  std::span<const uint8_t> keep(dwarf::Buffer buffer) { return kept_.emplace_back(std::move(buffer)).bytes(); }

  uint64_t offset_of(const AddressMap::Segment& segment) const {
    return segment.bytes.file_offset() - context_.image.file().bytes().file_offset();
  }

  elf::Section joined(Section section) const {
    elf::Section whole{std::string(dwarf::section_name(section, context_.encoding))};
    if (section == Section::eh_frame) {
      whole.flags = elf::section_flag::allocated;
      whole.alignment = 4;
    }
    for (const UnitOutput& unit : units_) {
      whole.parts.emplace_back(unit.sections[section].bytes());
    }
    return whole;
  }

  elf::Section text_section() const {
    return {.name = ".text",
            .flags = elf::section_flag::allocated | elf::section_flag::executable,
            .parts = {context_.text.bytes.slice(code_.rva - context_.text.range.rva, code_.size).span()}};
  }

  void add_object_sections() {
    if (code_.size > 0) {
      elf::Section text = text_section();
      text.alignment = 16;
      text_index_ = file_.add(text);
      indices_.at(static_cast<size_t>(Section::eh_frame)) = file_.add(joined(Section::eh_frame));
    }
    file_.add(elf::Section{".note.GNU-stack"}); // Or the linker would make the stack executable.
  }

  /// In the first part of the image after the code. The older compiler's data comes before the code, so there the
  /// tables must fit, or else go past the image's end.
  Placement place_tables(uint64_t size) const {
    const uint64_t text_end = offset_of(context_.text) + context_.text.bytes.size();
    for (const AddressMap::Segment& segment : context_.image.addresses().segments()) {
      const uint64_t offset = offset_of(segment);
      const uint64_t address = raw(segment.range.rva);
      const bool follows = offset >= text_end && segment.range.rva >= context_.text.range.end();
      const bool precedes = offset >= headers_end_ && address >= headers_end_ && size <= segment.bytes.size() &&
                            offset + size <= offset_of(context_.text) && address + size <= raw(context_.text.range.rva);
      if ((follows || precedes) && !segment.bytes.empty() && address % 4 == 0) {
        return {offset, address, address + size <= align_up(address + segment.bytes.size(), page_size)};
      }
    }
    return {align_up(text_end, page_size), align_up(uint64_t{raw(context_.text.range.end())}, page_size), false};
  }

  void add_loaded_sections() {
    const uint64_t note_offset = file_.headers_size(most_segments);
    const std::span<const uint8_t> note = keep(elf::build_id_note(build_id(context_.image)));
    headers_end_ = note_offset + note.size();
    file_.add({".note.gnu.build-id",
               elf::SectionType::note,
               elf::section_flag::allocated,
               note_offset,
               note_offset,
               4,
               0,
               0,
               0,
               {note}});
    // perf's unwinder takes the first segment's address for the image's base.
    file_.add(elf::Segment{.size = headers_end_});
    if (code_.size > 0) {
      // A zero ends .eh_frame.
      const uint64_t size = dwarf::search_table_size(frames_.size()) + size_of(Section::eh_frame) + 4;
      const Placement tables = place_tables(size);
      const bool code_is_first = tables.address > raw(code_.rva);
      summary_.unwind_tables_are_mapped = tables.is_mapped;
      code_is_first ? add_text() : add_unwind_tables(tables, size);
      code_is_first ? add_unwind_tables(tables, size) : add_text();
      file_.add(elf::Segment{elf::SegmentType::eh_frame, false, tables.offset, tables.address,
                             dwarf::search_table_size(frames_.size())});
    }
    file_.add(elf::Segment{elf::SegmentType::note, false, note_offset, note_offset, note.size()});
  }

  void add_text() {
    elf::Section text = text_section();
    text.address = raw(code_.rva);
    text.offset = offset_of(context_.text) + (code_.rva - context_.text.range.rva);
    text_index_ = file_.add(text);
    file_.add(elf::Segment{elf::SegmentType::load, true, *text.offset, text.address, code_.size});
  }

  void add_unwind_tables(const Placement& place, uint64_t size) {
    const uint64_t search_size = dwarf::search_table_size(frames_.size());
    const uint64_t frames_address = place.address + search_size;
    for (dwarf::SearchEntry& entry : frames_) {
      entry.description += frames_address;
    }
    file_.add({".eh_frame_hdr",
               elf::SectionType::bits,
               elf::section_flag::allocated,
               place.address,
               place.offset,
               4,
               0,
               0,
               0,
               {keep(dwarf::write_search_table(frames_, place.address, frames_address))}});
    uint64_t address = frames_address;
    for (UnitOutput& unit : units_) {
      unit.sections[Section::eh_frame].link(address, {});
      address += unit.sections[Section::eh_frame].size();
    }
    static constexpr std::array<uint8_t, 4> terminator{};
    elf::Section frames = joined(Section::eh_frame);
    frames.address = frames_address;
    frames.offset = place.offset + search_size;
    frames.parts.emplace_back(terminator);
    file_.add(frames);
    file_.add(elf::Segment{elf::SegmentType::load, false, place.offset, place.address, size});
  }

  /// All are local, since two methods can have one name. An object file starts with one for each section, so that a
  /// section's index is also its symbol's.
  uint32_t add_symbols() {
    using Kind = elf::Symbol::Kind;
    dwarf::Buffer table;
    dwarf::Buffer first_names;
    table.reserve((summary_.symbols + file_.next_index() + 1) * file_.symbol_size());
    table.zeros(file_.symbol_size());
    first_names.byte(0);
    for (uint32_t index = 1; index < file_.next_index() && context_.relocatable; ++index) {
      file_.encode(table, {.section = index, .kind = Kind::section});
    }
    if (!machine_.code_mapping_symbol.empty() && code_.size > 0) {
      file_.encode(table, {first_names.size(), context_.address(code_.rva).value, 0, text_index_, Kind::label});
      first_names.c_string(machine_.code_mapping_symbol);
    }
    uint64_t names_size = first_names.size();
    elf::Section names{.name = ".strtab", .type = elf::SectionType::strings, .parts = {keep(std::move(first_names))}};
    const uint8_t code_bits = context_.image.architecture().traits().code_address_bits;
    for (const UnitOutput& unit : units_) {
      for (const auto& [code, name] : unit.symbols) {
        file_.encode(table, {names_size + name, context_.address(code.rva).value | code_bits, code.size, text_index_,
                             Kind::local_function});
      }
      names.parts.emplace_back(unit.names.bytes());
      names_size += unit.names.size();
    }
    const auto count = static_cast<uint32_t>(table.size() / file_.symbol_size());
    const uint32_t names_index = file_.add(names);
    return file_.add({".symtab",
                      elf::SectionType::symbols,
                      0,
                      0,
                      {},
                      context_.encoding.address_size,
                      names_index,
                      count,
                      file_.symbol_size(),
                      {keep(std::move(table))}});
  }

  void add_relocations(Section section, uint32_t symbols) {
    using Kind = dwarf::Relocation::Kind;
    dwarf::Buffer table;
    uint64_t start = 0;
    for (const UnitOutput& unit : units_) {
      for (const dwarf::Relocation& each : unit.sections[section].relocations()) {
        const uint32_t absolute = each.size == 8 ? machine_.absolute64 : machine_.absolute32;
        file_.encode_relocation(table, start + each.offset,
                                each.kind == Kind::section_offset ? indices_.at(each.target) : text_index_,
                                each.kind == Kind::relative_address ? machine_.relative32 : absolute,
                                machine_.has_addends ? std::optional(each.addend) : std::nullopt);
      }
      start += unit.sections[section].size();
    }
    if (const uint32_t word = context_.encoding.address_size; table.size() > 0) {
      file_.add({concat(machine_.has_addends ? ".rela" : ".rel", dwarf::section_name(section, context_.encoding)),
                 machine_.has_addends ? elf::SectionType::rela : elf::SectionType::rel,
                 elf::section_flag::info_link,
                 0,
                 {},
                 word,
                 symbols,
                 indices_.at(static_cast<size_t>(section)),
                 word * (machine_.has_addends ? 3 : 2),
                 {keep(std::move(table))}});
    }
  }

  const ExportContext& context_;
  std::span<UnitOutput> units_;
  const ElfMachine& machine_;
  elf::File file_;
  CompanionSummary summary_;
  dwarf::SectionStarts sizes_{};
  std::array<uint32_t, dwarf::section_count> indices_{};
  std::vector<dwarf::SearchEntry> frames_;
  /// From the first byte that has a symbol to the last.
  RvaRange code_;
  uint32_t text_index_ = 0;
  uint64_t headers_end_ = 0;
  std::deque<dwarf::Buffer> kept_;
};

} // namespace

CompanionSummary write_elf(Output& out, const ExportContext& context, std::span<UnitOutput> units) {
  return ElfLayout(context, units).write(out);
}

} // namespace r2rscope
