#include "analysis/startup/loaded_images.h"

#include "base/escape.h"
#include "formats/r2r/codec/entry_point.h"
#include "os/files.h"
#include "sources/input/identity.h"
#include "sources/r2r/conditions.h"

#include <algorithm>
#include <tuple>

namespace r2rscope {

namespace {

auto definition_key(const Method* method) {
  return std::tuple(method->module, method->token, method->is_async_variant);
}

} // namespace

LoadedCode::LoadedCode(std::unique_ptr<const R2rImage> image, const AddressSpace& process,
                       const std::filesystem::path& mapped)
    : image_(std::move(image)), process_(process), mappings_(process.mappings()), called_(*image_) {
  std::erase_if(mappings_, [&](const ProcessMapping& each) {
    return std::filesystem::path(each.path).filename() != mapped.filename();
  });
  for (const Method& method : image_->methods().all()) {
    if (!method.is_resumption_stub) {
      bodies_.push_back(&method);
    }
  }
  std::ranges::sort(bodies_, {}, definition_key);
  for (const Condition& condition : Conditions(*image_).of_image(Diagnostics::unreported())) {
    if (!failed_condition_ && is_filled(condition.cell) == false) {
      failed_condition_ = name_of(condition.cell);
    }
  }
}

std::span<const Method* const> LoadedCode::bodies_of(const Method& definition) const {
  return std::ranges::equal_range(bodies_, definition_key(&definition), {}, definition_key);
}

LikelyReason LoadedCode::explain(const Method& definition) {
  if (image_->modules().find(definition.module) == nullptr) {
    return {};
  }
  return reasons_.try_emplace(definition.module, *image_, definition.module, called_).first->second.explain(definition);
}

std::optional<bool> LoadedCode::is_filled(CellIndex cell) const {
  const uint64_t offset = image_->addresses().at(image_->imports().address(cell), "import cell").file_offset();
  std::optional<bool> is_filled;
  // One mapping is of the file as it is stored, and another is the one that runs.
  for (const ProcessMapping& mapping : mappings_) {
    if (offset - mapping.pages.offset < mapping.pages.size && !mapping.is_shared) {
      is_filled = is_filled.value_or(false) || process_.pointer(mapping.start + offset - mapping.pages.offset) != 0;
    }
  }
  return is_filled;
}

std::string LoadedCode::name_of(CellIndex cell) const {
  return std::string(image_->imports().name(cell, Diagnostics::unreported()));
}

/// The runtime fills a body's cells in order, and stops at the first that fails.
std::string LoadedCode::failed_condition(const Method& body) const {
  std::vector<CellIndex> cells;
  if (body.fixups != Rva{}) {
    decode_fixup_list(image_->addresses().at(body.fixups, "fixup list"), cells);
  }
  for (const CellIndex cell : cells) {
    if (is_filled(cell) == false) {
      return name_of(cell);
    }
  }
  Text candidates;
  Conditions conditions(*image_);
  for (const Condition& condition : conditions.of(body)) {
    candidates << (candidates.empty() ? "" : ", or ") << name_of(condition.cell);
  }
  return candidates.str();
}

const AssemblyCode& LoadedImages::of(ModuleIndex module) {
  const auto [entry, is_new] = assemblies_.try_emplace(module);
  try {
    if (is_new && files_.find(module) != nullptr) {
      entry->second = open(files_.at(module));
    }
  } catch (const Error& error) {
    entry->second.failure = error.what();
  }
  return entry->second;
}

AssemblyCode LoadedImages::open(const ModuleFile& module) {
  const Identity identity = identify(module.file.bytes(), Diagnostics::unreported());
  if (!identity.header) {
    return {};
  }
  InputFile file = module.file;
  if (identity.is_component()) {
    const FileFinder finder(file.path(), places_.references, places_.bundle);
    const std::vector<std::filesystem::path> found = finder.nearby(identity.header->owner_composite());
    if (found.empty()) {
      fail(Problem::reference, "its composite ", Escaped{identity.header->owner_composite()}, " is missing");
    }
    file = finder.open(found.front());
  }
  auto known = images_.find(file.path());
  if (known == images_.end()) {
    std::filesystem::path mapped = resolved_path(file.path());
    if (places_.bundle && !is_plain_file(file.path())) {
      const bool is_unpacked = file.bytes().file_offset() == 0;
      mapped = is_unpacked ? "" : places_.bundle->file.path();
    }
    known = images_.try_emplace(file.path(), R2rImage::open(file, places_, Diagnostics::unreported()), process_, mapped)
                .first;
  }
  const Modules& modules = known->second.image().modules();
  const auto index =
      std::ranges::find(modules.compiled(), module.name, [&](ModuleIndex each) { return modules.name(each); });
  if (index == modules.compiled().end()) {
    fail(Problem::reference, "its composite ", Escaped{identity.header->owner_composite()}, " is of another build");
  }
  return {&known->second, *index};
}

} // namespace r2rscope
