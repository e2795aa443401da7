#include "sources/r2r/image_modules.h"

#include "formats/pe/pe_file.h"

#include <algorithm>
#include <unordered_map>

namespace r2rscope {
namespace {

void add_references(const ImageHeader& header, ImageModules& modules, RvaRange metadata) {
  const Metadata tables(header.addresses.at(metadata, "metadata"));
  for (uint32_t row = 1; row <= tables.rows(Table::assembly_ref); ++row) {
    modules.list.entries.push_back({tables.string(column::assembly_ref_name, row), {}, {}});
  }
}

void read_manifest(const ImageHeader& header, ImageModules& modules) {
  const RvaRange manifest = header.table.find(SectionId::manifest_metadata).value_or(RvaRange{});
  if (header.target.features.manifest_is_module || !header.is_composite()) {
    modules.list.entries.push_back({"manifest", {}, manifest});
  }
  modules.first_manifest_reference = modules.list.entries.size();
  if (manifest.size == 0) {
    return;
  }
  add_references(header, modules, manifest);
  const Bytes mvids = header.section(SectionId::manifest_mvids);
  std::unordered_map<std::string_view, Guid> by_name;
  for (size_t row = 0;
       row < mvids.count<Guid>() && modules.first_manifest_reference + row < modules.list.entries.size(); ++row) {
    if (const auto mvid = mvids.element<Guid>(row); mvid != Guid{}) {
      by_name.emplace(modules.list.entries[modules.first_manifest_reference + row].name, mvid);
    }
  }
  // An assembly can have two indices: one as the image's own reference, and one in the manifest.
  for (ModuleEntry& each : modules.list.entries) {
    if (const auto known = by_name.find(each.name); known != by_name.end()) {
      each.mvid = known->second;
    }
  }
}

void read_components(const ImageHeader& header, ImageModules& modules) {
  const Bytes entries = header.section(SectionId::components);
  // Components could all claim the same tables.
  uint64_t claimed = 0;
  uint64_t file_size = 0;
  for (const AddressMap::Segment& segment : header.addresses.segments()) {
    file_size = std::max(file_size, segment.bytes.file_offset() + segment.bytes.size());
  }
  for (size_t index = 0; index < entries.count<ComponentEntry>(); ++index) {
    const auto entry = entries.element<ComponentEntry>(index);
    const size_t module = modules.first_manifest_reference + index;
    if (module >= modules.list.entries.size()) {
      entries.fail(index * sizeof entry, "has more components than the manifest names");
    }
    if (entry.cli_header.size > 0) {
      modules.list.entries[module].embedded =
          header.addresses.at(entry.cli_header, "CLI header").read<CliHeader>(0).metadata;
    }
    modules.components.push_back(
        {ModuleIndex{static_cast<uint32_t>(module)},
         SectionTable::read(ByteReader(header.addresses.at(entry.core_header.rva, "component header")))});
    for (const SectionEntry& section : modules.components.back().table.sections) {
      claimed +=
          sizeof section + std::min<uint64_t>(section.range.size, header.addresses.find(section.range.rva).size());
    }
    if (claimed > 2 * file_size) {
      entries.fail(index * sizeof entry, "has components whose tables are larger than the file");
    }
  }
}

} // namespace

ImageModules ImageModules::read(const ImageHeader& header, Diagnostics& diagnostics) {
  ImageModules modules;
  modules.list.entries.push_back({"", {}, header.metadata});
  if (!header.is_composite()) {
    modules.components.push_back({ModuleIndex{0}, header.table});
    diagnostics.attempt([&] {
      modules.list.entries.front().name = Metadata(header.addresses.at(header.metadata, "metadata")).assembly_name();
      add_references(header, modules, header.metadata);
    });
  }
  diagnostics.attempt([&] { read_manifest(header, modules); });
  diagnostics.attempt([&] { read_components(header, modules); });
  for (const Component& component : modules.components) {
    modules.list.compiled.push_back(component.module);
  }
  return modules;
}

} // namespace r2rscope
