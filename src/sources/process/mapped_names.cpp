#include "sources/process/mapped_names.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "formats/elf/elf_file.h"
#include "formats/pe/pe_file.h"
#include "os/path.h"
#include "sources/r2r/field_data.h"

#include <algorithm>

namespace r2rscope {

MappedNames::MappedNames(const AddressSpace& process, const ModuleFiles& modules)
    : process_(process), modules_(modules), printer_(modules), mappings_(process.mappings()) {
  // The runtime's own heaps are views of a file in memory.
  std::erase_if(mappings_, [](const ProcessMapping& each) { return each.path.starts_with("/memfd:"); });
}

std::string MappedNames::field_at(const std::filesystem::path& file, uint64_t offset) {
  for (uint32_t index = 0; index < modules_.all().size(); ++index) {
    const ModuleFile& module = modules_.all()[index];
    const Bytes bytes = module.file.bytes();
    // A member of a bundle has a path below the bundle's, and bytes that know their offset in it.
    if (!module.assembly || offset - bytes.file_offset() >= bytes.size() ||
        (module.file.path() != file && (file != modules_.program() || bytes.file_offset() == 0))) {
      continue;
    }
    const PeFile pe(bytes);
    std::vector<FieldData> fields;
    add_field_data(*module.assembly, ModuleIndex{index}, fields);
    for (const FieldData& field : fields) {
      if (const uint64_t within = offset - pe.addresses().find(field.range.rva).file_offset();
          within < field.range.size) {
        return concat(printer_.field(field.module, field.field, {}), Displacement{static_cast<int64_t>(within)});
      }
    }
  }
  return {};
}

const MappedNames::Library& MappedNames::library(const std::string& path) {
  const auto [entry, is_new] = libraries_.try_emplace(path);
  Library& found = entry->second;
  if (is_new) {
    found.base = std::ranges::find(mappings_, path, &ProcessMapping::path)->start;
    succeeds([&] {
      constexpr size_t header_size = 0x400;
      const InputFile file = InputFile::open(process_.find_file(path));
      if (ElfFile::has_signature(file.bytes()) &&
          file.bytes().starts_with(Bytes(process_.read(found.base, header_size)).chars())) {
        for (const auto& [name, address] : ElfFile(file.bytes()).exports()) {
          found.exports.emplace(address, name);
        }
      }
    });
  }
  return found;
}

std::optional<Referent> MappedNames::name(uint64_t address) {
  const auto next = std::ranges::upper_bound(mappings_, address, {}, &ProcessMapping::start);
  if (next == mappings_.begin() || !next[-1].contains(address)) {
    return std::nullopt;
  }
  const ProcessMapping& mapping = next[-1];
  if (std::string field = field_at(process_.find_file(mapping.path), mapping.pages.offset + (address - mapping.start));
      !field.empty()) {
    return Referent{std::move(field)};
  }
  const Library& file = library(mapping.path);
  if (const auto symbol = file.exports.find(address - file.base); symbol != file.exports.end()) {
    return Referent{concat(Escaped{symbol->second}), ReferentKind::method, symbol->second};
  }
  return Referent{
      concat(Escaped{text_of(std::filesystem::path(mapping.path).filename())}, '+', Hex{address - file.base}),
      ReferentKind::unidentified};
}

} // namespace r2rscope
