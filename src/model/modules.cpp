#include "model/modules.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "formats/pe/pe_file.h"
#include "model/assembly_cache.h"
#include "os/files.h"
#include "os/path.h"

#include <algorithm>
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

Modules::Modules(ModuleList list, const AddressMap& addresses, const FileFinder& finder)
    : list_(std::move(list)), addresses_(addresses), finder_(finder), loaded_(list_.entries.size()) {}

const ModuleEntry& Modules::entry(ModuleIndex module) const {
  if (raw(module) >= list_.entries.size()) {
    fail(Problem::damaged, "a signature names module ", raw(module), ", but the image has ", list_.entries.size());
  }
  return list_.entries[raw(module)];
}

const Modules::Loaded& Modules::loaded(ModuleIndex module) const {
  const ModuleEntry& wanted = entry(module);
  return loaded_[raw(module)].get([&] { return load(wanted); });
}

Modules::Loaded Modules::load(const ModuleEntry& wanted) const {
  if (!wanted.file.bytes().empty()) {
    return {wanted.file, read_assembly(wanted.file), {}};
  }
  if (!list_.are_needed && !wanted.mvid) {
    return {};
  }
  if (wanted.embedded.size == 0) {
    return search_for(wanted);
  }
  try {
    return {{}, std::make_unique<const Assembly>(addresses_.at(wanted.embedded, "metadata")), {}};
  } catch (const Error& error) {
    return {{}, nullptr, {error.problem(), error.what()}};
  }
}

Modules::Loaded Modules::search_for(const ModuleEntry& wanted) const {
  std::vector<std::filesystem::path> candidates;
  for (const std::string_view extension : {".dll", ".exe", ".ni.dll", ".wasm"}) {
    std::ranges::copy(finder_.nearby(concat(wanted.name, extension)), std::back_inserter(candidates));
  }
  if (const std::filesystem::path kept = list_.are_needed ? "" : cached_build_folder(wanted.mvid.value_or(Guid()));
      !kept.empty() && is_folder(kept)) {
    candidates.push_back(kept / concat(cached_file_stem, ".dll"));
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

std::optional<ModuleIndex> Modules::find_by_name(std::string_view name) const {
  for (uint32_t index = 0; index < list_.entries.size(); ++index) {
    if (std::ranges::equal(list_.entries[index].name, name, {}, to_lower, to_lower)) {
      return ModuleIndex{index};
    }
  }
  return std::nullopt;
}

void Modules::report_missing(Diagnostics& diagnostics) const {
  if (!list_.are_needed) {
    return;
  }
  for (const Lazy<Loaded>& each : loaded_) {
    if (const Loaded* loaded = each.peek(); loaded != nullptr && loaded->assembly == nullptr) {
      diagnostics.add(loaded->failure.problem, loaded->failure.message);
    }
  }
}

} // namespace r2rscope
