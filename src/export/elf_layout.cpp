// perf turns an address into an offset in the image's file, and looks that offset up in the companion. So the code
// has the same offset in both files, as well as the same address. perf reads unwind tables through the image's
// mappings too, so those take the offset and address of the image's data.
//
// A capture has no file to be the twin of, and export/code_runs places its code.

#include "export/elf_layout.h"

#include "export/companion.h"

#include <algorithm>

namespace r2rscope {
namespace {

using dwarf::Section;

constexpr uint32_t page_size = 0x1000;
/// The headers, the code, the unwind tables, the note and the search table.
constexpr size_t most_segments = 5;
constexpr uint64_t note_room = 64;

} // namespace

ElfLayout::ElfLayout(Output& out, const ExportContext& context)
    : out_(out), context_(context), machine_(context.abi.traits().elf),
      file_(context.relocatable ? elf::FileType::relocatable : elf::FileType::shared, context.encoding.address_size,
            machine_.number, machine_.flags),
      info_offset_(place_info()), info_(out, info_offset_) {

  // Growing would copy them, and memory that is never touched costs nothing.
  const size_t functions = context.image.functions().size();
  for (const Section section : {Section::line, Section::locations, Section::eh_frame}) {
    whole_.sections[section].reserve(functions * 64);
  }
  whole_.names.reserve(functions * 160);
  whole_.names.byte(0);
  if (!machine_.code_mapping_symbol.empty()) {
    whole_.names.c_string(machine_.code_mapping_symbol);
  }
  whole_.symbols.reserve(functions + (functions / 4));
  whole_.frames.reserve(whole_.symbols.capacity());
}

/// After all that has a place in the image.
uint64_t ElfLayout::place_info() const {
  uint64_t end = page_size;
  if (context_.runs != nullptr) {
    const std::vector<CodeRun>& runs = context_.runs->all();
    return runs.empty() ? end : align_up(runs.back().offset + runs.back().size + note_room, page_size);
  }
  for (const AddressMap::Segment& segment : context_.image.addresses().segments()) {
    if (!segment.bytes.empty() && !context_.relocatable) {
      end = std::max(end, offset_of(segment) + segment.bytes.size());
    }
  }
  return align_up(end, page_size);
}

void ElfLayout::add(UnitOutput& unit) {
  for (const dwarf::SearchEntry& entry : unit.frames) {
    whole_.frames.push_back({entry.code, entry.description + size_of(Section::eh_frame)});
  }
  for (const UnitOutput::Symbol& symbol : unit.symbols) {
    whole_.symbols.push_back({symbol.code, symbol.name + whole_.names.size()});
  }
  for (const UnitOutput::Symbol& cell : unit.cells) {
    whole_.cells.push_back({cell.code, cell.name + whole_.names.size()});
  }
  whole_.names.append(unit.names.chars());

  unit.sections.place_at(sizes_);
  for (size_t index = 0; index < dwarf::section_count; ++index) {
    const auto section = static_cast<Section>(index);
    if (context_.relocatable || section == Section::eh_frame) {
      whole_.sections[section].splice(unit.sections[section]);
    } else if (section == Section::info) {
      info_.append(unit.sections[section].chars());
    } else {
      whole_.sections[section].append(unit.sections[section].chars());
    }
  }
}

void ElfLayout::finish() {
  info_.flush();
  Rva end{};
  code_.rva = context_.relocatable ? context_.text.range.rva : Rva{UINT32_MAX};
  for (const UnitOutput::Symbol& symbol : whole_.symbols) {
    code_.rva = std::min(code_.rva, symbol.code.rva);
    end = std::max(end, symbol.code.end());
  }
  code_.size = whole_.symbols.empty() ? 0 : end - code_.rva;

  if (context_.runs != nullptr) {
    add_process_sections();
  } else {
    context_.relocatable ? add_object_sections() : add_loaded_sections();
  }
  for (size_t index = 0; index < dwarf::section_count; ++index) {
    if (const auto section = static_cast<Section>(index); section != Section::eh_frame && size_of(section) > 0) {
      indices_.at(index) = file_.add(joined(section));
    }
  }
  const uint32_t symbols = add_symbols();
  for (size_t index = 0; index < dwarf::section_count && context_.relocatable; ++index) {
    add_relocations(static_cast<Section>(index), symbols);
  }
  file_.write(out_);
}

uint64_t ElfLayout::offset_of(const AddressMap::Segment& segment) const {
  return segment.bytes.file_offset() - context_.image.file().bytes().file_offset();
}

elf::Section ElfLayout::joined(Section section) const {
  elf::Section whole{std::string(dwarf::section_name(section, context_.encoding))};
  if (section == Section::eh_frame) {
    whole.flags = elf::section_flag::allocated;
    whole.alignment = 4;
  }
  if (section == Section::info && !context_.relocatable) {
    whole.offset = info_offset_;
    whole.written = size_of(section);
  }
  whole.parts.emplace_back(whole_.sections[section].bytes());
  return whole;
}

elf::Section ElfLayout::text_section() const {
  return {.name = ".text",
          .flags = elf::section_flag::allocated | elf::section_flag::executable,
          .parts = {context_.text.bytes.slice(code_.rva - context_.text.range.rva, code_.size).span()}};
}

void ElfLayout::add_object_sections() {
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
ElfLayout::Placement ElfLayout::place_tables(uint64_t size) const {
  const uint64_t text_end = offset_of(context_.text) + context_.text.bytes.size();
  const uint64_t past_info = align_up(info_offset_ + size_of(Section::info), page_size);
  for (const AddressMap::Segment& segment : context_.image.addresses().segments()) {
    const uint64_t offset = offset_of(segment);
    const uint64_t address = raw(segment.range.rva);
    const bool follows = offset >= text_end && segment.range.rva >= context_.text.range.end();
    const bool precedes = offset >= headers_end_ && address >= headers_end_ && size <= segment.bytes.size() &&
                          offset + size <= offset_of(context_.text) && address + size <= raw(context_.text.range.rva);
    if ((follows || precedes) && !segment.bytes.empty() && address % 4 == 0) {
      return {offset + size <= info_offset_ ? offset : past_info + (address % page_size), address};
    }
  }
  return {past_info, align_up(uint64_t{raw(context_.text.range.end())}, page_size)};
}

void ElfLayout::add_loaded_sections() {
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
    const Placement tables = place_tables(size_of_tables());
    const bool code_is_first = tables.address > raw(code_.rva);

    code_is_first ? add_text() : add_unwind_tables(tables);
    code_is_first ? add_unwind_tables(tables) : add_text();
    file_.add(search_segment_);
  }
  file_.add(elf::Segment{elf::SegmentType::note, false, note_offset, note_offset, note.size()});
}

void ElfLayout::add_text() {
  elf::Section text = text_section();
  text.address = raw(code_.rva);
  text.offset = offset_of(context_.text) + (code_.rva - context_.text.range.rva);
  text_index_ = file_.add(text);
  file_.add(elf::Segment{elf::SegmentType::load, true, *text.offset, text.address, code_.size});
}

void ElfLayout::add_process_sections() {
  const bool has_tables = context_.tables && !whole_.frames.empty();
  if (has_tables) {
    // perf finds the tables from the file's lowest mapping, which some of its versions take to have offset 0.
    const uint64_t base = context_.tables.value_or(0);
    file_.add(elf::Segment{.address = base, .size = file_.headers_size(0)});
    add_unwind_tables({align_up(info_offset_ + size_of(Section::info), page_size), base + page_size});
  }
  text_index_ = file_.next_index();
  for (const CodeRun& run : context_.runs->all()) {
    file_.add({.name = ".text",
               .flags = elf::section_flag::allocated | elf::section_flag::executable,
               .address = run.address,
               .offset = run.offset,
               .written = run.size});
    file_.add(elf::Segment{elf::SegmentType::load, true, run.offset, run.address, run.size});
  }
  if (has_tables) {
    file_.add(search_segment_);
  }
  context_.runs->write_code(out_);

  // A section that has no offset follows all those before it, and .debug_info's place is taken already.
  file_.add({.name = ".note.gnu.build-id",
             .type = elf::SectionType::note,
             .offset = info_offset_ - note_room,
             .alignment = 4,
             .parts = {keep(elf::build_id_note(build_id(context_.image, context_.tables)))}});
}

/// A zero ends .eh_frame.
uint64_t ElfLayout::size_of_tables() const {
  return dwarf::search_table_size(whole_.frames.size()) + size_of(Section::eh_frame) + 4;
}

void ElfLayout::add_unwind_tables(const Placement& place) {
  const uint64_t size = size_of_tables();
  const uint64_t search_size = dwarf::search_table_size(whole_.frames.size());
  const uint64_t frames_address = place.address + search_size;
  for (dwarf::SearchEntry& entry : whole_.frames) {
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
             {keep(dwarf::write_search_table(std::move(whole_.frames), place.address, frames_address))}});
  whole_.sections[Section::eh_frame].link(frames_address, std::array{context_.tables.value_or(0)});
  static constexpr std::array<uint8_t, 4> terminator{};
  elf::Section frames = joined(Section::eh_frame);
  frames.address = frames_address;
  frames.offset = place.offset + search_size;
  frames.parts.emplace_back(terminator);
  file_.add(frames);
  file_.add(elf::Segment{elf::SegmentType::load, false, place.offset, place.address, size});
  search_segment_ = {elf::SegmentType::eh_frame, false, place.offset, place.address, search_size};
}

/// All are local, since two methods can have one name. An object file starts with one for each section, so that a
/// section's index is also its symbol's.
uint32_t ElfLayout::add_symbols() {
  using Kind = elf::Symbol::Kind;
  dwarf::Buffer table;

  table.reserve((whole_.symbols.size() + whole_.cells.size() + file_.next_index() + 1) * file_.symbol_size());
  table.zeros(file_.symbol_size());

  for (uint32_t index = 1; index < file_.next_index() && context_.relocatable; ++index) {
    file_.encode(table, {.section = index, .kind = Kind::section});
  }
  if (!machine_.code_mapping_symbol.empty() && code_.size > 0) {
    file_.encode(table, {1, context_.address(code_.rva).value, 0, text_index_, Kind::label});
  }

  const elf::Section names{.name = ".strtab", .type = elf::SectionType::strings, .parts = {whole_.names.bytes()}};
  const uint8_t code_bits = context_.image.architecture().traits().code_address_bits;
  for (const auto& [code, name] : whole_.symbols) {
    const uint32_t section = text_index_ + (context_.runs != nullptr ? context_.runs->index_of(code.rva) : 0);
    file_.encode(table, {name, context_.address(code.rva).value | code_bits, code.size, section, Kind::local_function});
  }
  // The image's data has no section here. objdump takes a symbol without one, and perf and debuggers pass over it.
  for (const auto& [cell, name] : whole_.cells) {
    constexpr uint32_t absolute = 0xfff1;
    file_.encode(table, {name, raw(cell.rva), 0, absolute, Kind::label});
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

void ElfLayout::add_relocations(Section section, uint32_t symbols) {
  using Kind = dwarf::Relocation::Kind;
  dwarf::Buffer table;
  for (const dwarf::Relocation& each : whole_.sections[section].relocations()) {
    const uint32_t absolute = each.size == 8 ? machine_.absolute64 : machine_.absolute32;
    file_.encode_relocation(table, each.offset,
                            each.kind == Kind::section_offset ? indices_.at(each.target) : text_index_,
                            each.kind == Kind::relative_address ? machine_.relative32 : absolute,
                            machine_.has_addends ? std::optional(each.addend) : std::nullopt);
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

} // namespace r2rscope
