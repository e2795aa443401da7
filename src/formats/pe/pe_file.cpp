#include "formats/pe/pe_file.h"

#include "base/readers.h"
#include "formats/pe/export_directory.h"
#include "formats/wasm/webcil.h"

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope {
namespace {

struct CoffHeader {
  uint32_t signature;
  uint16_t machine;
  uint16_t section_count;
  uint32_t timestamp;
  uint32_t symbol_table;
  uint32_t symbol_count;
  uint16_t optional_header_size;
  uint16_t characteristics;
};

struct SectionHeader {
  std::array<char, 8> name;
  uint32_t virtual_size;
  Rva rva;
  uint32_t file_size;
  uint32_t file_offset;
  std::array<uint32_t, 3> object_file_fields;
  uint32_t characteristics;
};

constexpr size_t coff_header_pointer = 0x3c;
constexpr uint32_t pe_signature = 0x4550;
constexpr uint16_t library_flag = 0x2000;
constexpr uint16_t pe32_magic = 0x10b;
constexpr uint16_t pe32_plus_magic = 0x20b;

} // namespace

bool PeFile::has_signature(Bytes file) { return file.starts_with("MZ"); }

PeFile::PeFile(Bytes file) {
  std::optional<Webcil> webcil = Webcil::find(file);
  if (!webcil) {
    read_pe(file);
    return;
  }
  is_webcil_ = true;
  headers_ = webcil->headers;
  webcil_cli_ = webcil->cli;
  webcil_debug_ = webcil->debug;
  addresses_ = AddressMap(0, std::move(webcil->segments));
}

void PeFile::read_pe(Bytes file) {
  ByteReader reader(file.as("PE header"), file.as("DOS header").read<uint32_t>(coff_header_pointer));
  const size_t start = reader.position();
  const auto coff = reader.read<CoffHeader>();
  if (coff.signature != pe_signature) {
    reader.bytes().fail(start, "lacks the PE signature");
  }
  machine_ = coff.machine;
  is_library_ = (coff.characteristics & library_flag) != 0;

  const Bytes optional = reader.take(coff.optional_header_size);
  const auto magic = optional.read<uint16_t>(0);
  if (magic != pe32_magic && magic != pe32_plus_magic) {
    optional.fail(0, "has the unknown magic number ", Hex{magic});
  }
  entry_point_ = optional.read<Rva>(16);
  const bool wide = magic == pe32_plus_magic;
  const uint64_t base = wide ? optional.read<uint64_t>(24) : optional.read<uint32_t>(28);
  const size_t directory_count_at = wide ? 108 : 92;
  directories_ = optional.clip(directory_count_at + 4, optional.read<uint32_t>(directory_count_at) * sizeof(RvaRange));

  const Bytes table = file.as("PE section table").slice(reader.position(), coff.section_count * sizeof(SectionHeader));
  headers_ = file.slice(0, reader.position() + table.size());
  std::vector<AddressMap::Segment> segments;
  for (size_t index = 0; index < coff.section_count; ++index) {
    const auto section = table.element<SectionHeader>(index);
    const uint32_t size = section.virtual_size != 0 ? section.virtual_size : section.file_size;
    segments.push_back({table.slice(index * sizeof section, section.name.size()).c_string(),
                        {section.rva, size},
                        file.clip(section.file_offset, std::min(section.file_size, size))});
    if (section.file_size > 0) {
      expected_size_ = std::max(expected_size_, uint64_t{section.file_offset} + section.file_size);
    }
  }
  addresses_ = AddressMap(base, std::move(segments), directory(PeDirectory::relocations));
}

RvaRange PeFile::directory(PeDirectory which) const {
  if (is_webcil_ && (which == PeDirectory::cli || which == PeDirectory::debug)) {
    return which == PeDirectory::cli ? webcil_cli_ : webcil_debug_;
  }
  const auto index = static_cast<size_t>(which);
  return index < directories_.count<RvaRange>() ? directories_.element<RvaRange>(index) : RvaRange{};
}

std::optional<CliHeader> PeFile::cli_header() const {
  const RvaRange range = directory(PeDirectory::cli);
  if (range.size == 0) {
    return std::nullopt;
  }
  return addresses_.at(range, "CLI header").read<CliHeader>(0);
}

std::optional<Rva> PeFile::find_export(std::string_view name) const {
  const RvaRange range = directory(PeDirectory::exports);
  if (range.size == 0) {
    return std::nullopt;
  }
  const auto table = [&](Rva rva) { return addresses_.at(rva, "PE export table"); };
  const auto exports = table(range.rva).read<ExportDirectory>(0);
  for (uint32_t index = 0; index < exports.name_count; ++index) {
    if (table(table(exports.names).element<Rva>(index)).clip(0, name.size() + 1).c_string() == name) {
      return table(exports.addresses).element<Rva>(table(exports.ordinals).element<uint16_t>(index));
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
