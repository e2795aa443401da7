#include "model/modules.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "formats/pe/pe_file.h"
#include "os/path.h"
#include "sources/capture/captured_code.h"

#include <unordered_map>
#include <utility>

namespace r2rscope {
namespace {

std::unique_ptr<const Assembly> read_assembly(const InputFile& file) {
  const PeFile pe(file.bytes());
  const std::optional<CliHeader> cli = pe.cli_header();
  if (!cli) {
    fail(Problem::wrong_input, "is not an assembly");
  }
  return std::make_unique<const Assembly>(pe.addresses().at(cli->metadata, "metadata"));
}

} // namespace

Modules::Modules(const ImageHeader& header, const FileFinder& finder, Diagnostics& diagnostics)
    : header_(header), finder_(finder), slots_{{"", {}, header.metadata}} {
  if (header.capture) {
    add_captured_modules(diagnostics);
    return;
  }
  if (!header.is_composite()) {
    components_.push_back({ModuleIndex{0}, header.table});
    diagnostics.attempt([&] {
      slots_.front().name = Metadata(header.addresses.at(header.metadata, "metadata")).assembly_name();
      add_references(header.metadata);
    });
  }
  diagnostics.attempt([&] { read_manifest(); });
  diagnostics.attempt([&] { read_components(); });
  loaded_ = std::vector<Lazy<Loaded>>(slots_.size());
}

void Modules::add_captured_modules(Diagnostics& diagnostics) {
  const Capture& capture = header_.capture->records();
  for (const CapturedModule& module : capture.modules) {
    Slot& added = slots_.emplace_back();
    diagnostics.attempt([&] {
      added.name = capture.text(module.name);
      added.mvid = module.mvid.empty() ? std::nullopt : std::optional(module.mvid.read<Guid>(0));
    });
  }
  first_manifest_reference_ = slots_.size();
  loaded_ = std::vector<Lazy<Loaded>>(slots_.size());
}

void Modules::add_references(RvaRange metadata) {
  const Metadata tables(header_.addresses.at(metadata, "metadata"));
  for (uint32_t row = 1; row <= tables.rows(Table::assembly_ref); ++row) {
    slots_.push_back({tables.string(column::assembly_ref_name, row), {}, {}});
  }
}

void Modules::read_manifest() {
  const RvaRange manifest = header_.table.find(SectionId::manifest_metadata).value_or(RvaRange{});
  if (header_.target.features.manifest_is_module || !header_.is_composite()) {
    slots_.push_back({"manifest", {}, manifest});
  }
  first_manifest_reference_ = slots_.size();
  if (manifest.size == 0) {
    return;
  }
  add_references(manifest);
  const Bytes mvids = header_.section(SectionId::manifest_mvids);
  std::unordered_map<std::string_view, Guid> by_name;
  for (size_t row = 0; row < mvids.count<Guid>() && first_manifest_reference_ + row < slots_.size(); ++row) {
    if (const auto mvid = mvids.element<Guid>(row); mvid != Guid{}) {
      by_name.emplace(slots_[first_manifest_reference_ + row].name, mvid);
    }
  }
  // An assembly can have two indices: one as the image's own reference, and one in the manifest.
  for (Slot& each : slots_) {
    if (const auto known = by_name.find(each.name); known != by_name.end()) {
      each.mvid = known->second;
    }
  }
}

void Modules::read_components() {
  const Bytes entries = header_.section(SectionId::components);
  // Components could all claim the same tables.
  uint64_t claimed = 0;
  uint64_t file_size = 0;
  for (const AddressMap::Segment& segment : header_.addresses.segments()) {
    file_size = std::max(file_size, segment.bytes.file_offset() + segment.bytes.size());
  }
  for (size_t index = 0; index < entries.count<ComponentEntry>(); ++index) {
    const auto entry = entries.element<ComponentEntry>(index);
    const size_t module = first_manifest_reference_ + index;
    if (module >= slots_.size()) {
      entries.fail(index * sizeof entry, "has more components than the manifest names");
    }
    if (entry.cli_header.size > 0) {
      slots_[module].embedded = header_.addresses.at(entry.cli_header, "CLI header").read<CliHeader>(0).metadata;
    }
    components_.push_back(
        {ModuleIndex{static_cast<uint32_t>(module)},
         SectionTable::read(ByteReader(header_.addresses.at(entry.core_header.rva, "component header")))});
    for (const SectionEntry& section : components_.back().table.sections) {
      claimed +=
          sizeof section + std::min<uint64_t>(section.range.size, header_.addresses.find(section.range.rva).size());
    }
    if (claimed > 2 * file_size) {
      entries.fail(index * sizeof entry, "has components whose tables are larger than the file");
    }
  }
}

const Modules::Slot& Modules::slot(ModuleIndex module) const {
  if (raw(module) >= slots_.size()) {
    fail(Problem::damaged, "a signature names module ", raw(module), ", but the image has ", slots_.size());
  }
  return slots_[raw(module)];
}

const Modules::Loaded& Modules::loaded(ModuleIndex module) const {
  const Slot& wanted = slot(module);
  return loaded_[raw(module)].get([&] { return load(wanted); });
}

Modules::Loaded Modules::load(const Slot& wanted) const {
  if (header_.capture && !wanted.mvid) {
    return {};
  }
  if (wanted.embedded.size == 0) {
    return search_for(wanted);
  }
  try {
    return {{}, std::make_unique<const Assembly>(header_.addresses.at(wanted.embedded, "metadata")), {}};
  } catch (const Error& error) {
    return {{}, nullptr, {error.problem(), error.what()}};
  }
}

Modules::Loaded Modules::search_for(const Slot& wanted) const {
  std::vector<std::filesystem::path> candidates;
  for (const std::string_view extension : {".dll", ".exe", ".ni.dll"}) {
    std::ranges::copy(finder_.nearby(concat(wanted.name, extension)), std::back_inserter(candidates));
  }
  // Tokens differ between builds, so an installed assembly of the same name will not do unless it can be checked.
  if (wanted.mvid) {
    std::ranges::copy(finder_.installed(concat(wanted.name, ".dll")), std::back_inserter(candidates));
  }
  std::string rejected;
  for (const std::filesystem::path& path : candidates) {
    try {
      Loaded loaded{finder_.open(path), nullptr, {}};
      loaded.assembly = read_assembly(loaded.file);
      if (const Guid mvid = loaded.assembly->metadata().mvid(); mvid != wanted.mvid.value_or(mvid)) {
        fail(Problem::reference, "is another build, with MVID ", mvid, " and not ", wanted.mvid.value_or(mvid));
      }
      return loaded;
    } catch (const Error& error) {
      rejected = rejected.empty() ? concat(" (", Escaped{text_of(path)}, ": ", error.what(), ")") : rejected;
    }
  }
  return {{},
          nullptr,
          {Problem::reference, concat("assembly ", Escaped{wanted.name}, " was not found", rejected,
                                      ", so its names are shown as tokens; pass its folder with --reference")}};
}

std::vector<ModuleIndex> Modules::manifest_references() const {
  std::vector<ModuleIndex> modules;
  for (size_t index = first_manifest_reference_; index < slots_.size(); ++index) {
    modules.push_back(ModuleIndex{static_cast<uint32_t>(index)});
  }
  return modules;
}

std::optional<ModuleIndex> Modules::find_by_name(std::string_view name) const {
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    if (std::ranges::equal(slots_[index].name, name, {}, to_lower, to_lower)) {
      return ModuleIndex{index};
    }
  }
  return std::nullopt;
}

void Modules::report_missing(Diagnostics& diagnostics) const {
  if (header_.capture) {
    return; // It holds its names.
  }
  for (const Lazy<Loaded>& each : loaded_) {
    if (const Loaded* loaded = each.peek(); loaded != nullptr && loaded->assembly == nullptr) {
      diagnostics.add(loaded->failure.problem, loaded->failure.message);
    }
  }
}

} // namespace r2rscope
