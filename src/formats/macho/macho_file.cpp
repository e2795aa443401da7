#include "formats/macho/macho_file.h"

#include "base/readers.h"

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope {
namespace {

struct MachHeader {
  uint32_t magic;
  uint32_t cpu;
  uint32_t cpu_subtype;
  uint32_t type;
  uint32_t command_count;
  uint32_t commands_size;
  uint32_t flags;
  uint32_t reserved;
};

struct LoadCommand {
  uint32_t kind;
  uint32_t size;
};

struct SegmentCommand {
  std::array<char, 16> name;
  uint64_t address;
  uint64_t size;
  uint64_t file_offset;
  uint64_t file_size;
  std::array<uint32_t, 2> protection;
  uint32_t section_count;
  uint32_t flags;
};

struct SymbolTableCommand {
  uint32_t symbols;
  uint32_t symbol_count;
  uint32_t strings;
  uint32_t strings_size;
};

struct MachSymbol {
  uint32_t name;
  uint8_t type;
  uint8_t section;
  uint16_t description;
  uint64_t address;
};

/// Where a load command holds a table's file offset, which its count of entries follows.
struct LinkField {
  uint32_t command;
  uint8_t position;
  uint8_t entry_size;
  MachOFile::LinkData::Kind kind;
};

constexpr auto link_fields = [] {
  using enum MachOFile::LinkData::Kind;
  return std::to_array<LinkField>({
      {0x02, 0, sizeof(MachSymbol), symbols}, // LC_SYMTAB
      {0x02, 8, 1, symbols},
      {0x0b, 48, 4, symbols},     // LC_DYSYMTAB
      {0x1d, 0, 1, signature},    // LC_CODE_SIGNATURE
      {0x26, 0, 1, symbols},      // LC_FUNCTION_STARTS
      {0x29, 0, 1, symbols},      // LC_DATA_IN_CODE
      {0x80000022, 0, 1, fixups}, // LC_DYLD_INFO_ONLY
      {0x80000022, 8, 1, fixups},
      {0x80000022, 16, 1, fixups},
      {0x80000022, 24, 1, fixups},
      {0x80000022, 32, 1, symbols},
      {0x80000033, 0, 1, symbols}, // LC_DYLD_EXPORTS_TRIE
      {0x80000034, 0, 1, fixups},  // LC_DYLD_CHAINED_FIXUPS
  });
}();

constexpr uint32_t symbol_table_command = 0x02;
constexpr uint32_t segment_command = 0x19;
constexpr uint32_t build_version_command = 0x32;
/// What a linker writes in its place for iOS before 12.
constexpr uint32_t ios_version_command = 0x25;
constexpr uint32_t ios_platform = 2;
constexpr uint8_t in_a_section = 0x0e;
constexpr size_t mach_section_size = 80;
constexpr size_t mach_name_size = 16;

} // namespace

bool MachOFile::has_signature(Bytes file) { return file.starts_with("\xcf\xfa\xed\xfe"); }

MachOFile::MachOFile(Bytes file) {
  ByteReader reader(file.as("Mach-O load commands"));
  const auto header = reader.read<MachHeader>();
  cpu_ = header.cpu;
  type_ = header.type;
  std::optional<uint64_t> base;
  std::vector<AddressMap::Segment> segments;
  for (uint32_t index = 0; index < header.command_count; ++index) {
    const auto command = reader.read<LoadCommand>();
    const Bytes body = reader.take(command.size - uint32_t{sizeof command});
    for (const LinkField& field : link_fields) {
      if (field.command == command.kind) {
        const uint64_t size = uint64_t{body.read<uint32_t>(field.position + 4U)} * field.entry_size;
        link_data_.push_back({field.kind, file.clip(body.read<uint32_t>(field.position), size)});
      }
    }
    if (command.kind == symbol_table_command) {
      const auto table = body.read<SymbolTableCommand>(0);
      symbols_ = file.as("Mach-O symbol table").slice(table.symbols, table.symbol_count * sizeof(MachSymbol));
      strings_ = file.as("Mach-O symbol names").slice(table.strings, table.strings_size);
    } else if (command.kind == build_version_command || command.kind == ios_version_command) {
      platform_ = command.kind == ios_version_command ? ios_platform : body.read<uint32_t>(0);
    } else if (command.kind == segment_command) {
      const auto segment = body.read<SegmentCommand>(0);
      for (size_t section = 0; section < segment.section_count; ++section) {
        sections_.push_back(body.slice(sizeof segment + (section * mach_section_size), mach_name_size).c_string());
      }
      // The first segment with contents starts with the header.
      if (segment.file_size > 0) {
        base = base.value_or(segment.address);
        segments.push_back({body.slice(0, mach_name_size).c_string(),
                            {Rva{static_cast<uint32_t>(segment.address - *base)}, static_cast<uint32_t>(segment.size)},
                            file.clip(segment.file_offset, segment.file_size)});
      }
    }
  }
  headers_ = file.slice(0, reader.position());
  addresses_ = AddressMap(base.value_or(0), std::move(segments));
}

bool MachOFile::has_section(std::string_view name) const { return std::ranges::count(sections_, name) > 0; }

std::optional<Rva> MachOFile::find_symbol(std::string_view name) const {
  const std::string stored = concat('_', name);
  for (size_t index = 0; index < symbols_.count<MachSymbol>(); ++index) {
    const auto symbol = symbols_.element<MachSymbol>(index);
    if ((symbol.type & in_a_section) == in_a_section &&
        strings_.clip(symbol.name, stored.size() + 1).c_string() == stored) {
      return Rva{static_cast<uint32_t>(symbol.address - addresses_.preferred_base())};
    }
  }
  return std::nullopt;
}

RvaRange MachOFile::symbol_extent(std::string_view name) const {
  const std::optional<Rva> start = find_symbol(name);
  RvaRange extent{start.value_or(Rva{})};
  for (size_t index = 0; start && index < symbols_.count<MachSymbol>(); ++index) {
    const auto symbol = symbols_.element<MachSymbol>(index);
    const Rva rva{static_cast<uint32_t>(symbol.address - addresses_.preferred_base())};
    if ((symbol.type & in_a_section) == in_a_section && rva > *start && (extent.size == 0 || rva < extent.end())) {
      extent.size = rva - *start;
    }
  }
  return extent;
}

} // namespace r2rscope
