#pragma once

// The assemblies whose tokens a source of code uses, by the index that the source gives them.

#include "base/address_map.h"
#include "base/diagnostics.h"
#include "base/lazy.h"
#include "formats/metadata/assembly.h"
#include "model/file_finder.h"
#include "os/input_file.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

struct ModuleEntry {
  std::string_view name;
  std::optional<Guid> mvid;
  /// Its metadata, if that lies in the source.
  RvaRange embedded;
  /// Its file, if that is already open.
  InputFile file;
};

struct ModuleList {
  std::vector<ModuleEntry> entries;
  /// The assemblies that were compiled whole, so that a method of theirs without code is a method left out.
  std::vector<ModuleIndex> compiled;
  /// Names are made from them. Otherwise only the very build that was used is read, and none is missed.
  bool are_needed = true;
};

class Modules final : public AssemblySet {
public:
  /// The addresses and the finder must outlive it.
  Modules(ModuleList list, const AddressMap& addresses, const FileFinder& finder);

  const Assembly* find(ModuleIndex module) const override {
    const Loaded* known = raw(module) < loaded_.size() ? loaded_[raw(module)].peek() : nullptr;
    return (known != nullptr ? *known : loaded(module)).assembly.get();
  }
  std::string_view name(ModuleIndex module) const override { return entry(module).name; }

  const FileFinder& finder() const { return finder_; }
  /// Every index is below this.
  size_t size() const { return list_.entries.size(); }
  /// The file that an assembly was read from. Empty if it is embedded or missing.
  const InputFile& file(ModuleIndex module) const { return loaded(module).file; }

  const std::vector<ModuleIndex>& compiled() const { return list_.compiled; }
  /// The build that the code was compiled against, if it says.
  std::optional<Guid> required_mvid(ModuleIndex module) const { return entry(module).mvid; }
  /// Its metadata lies in the source.
  bool is_embedded(ModuleIndex module) const { return entry(module).embedded.size > 0; }
  /// Letter case is ignored.
  std::optional<ModuleIndex> find_by_name(std::string_view name) const;

  /// Adds a diagnostic for each assembly that was asked for and could not be had.
  void report_missing(Diagnostics& diagnostics) const;

private:
  struct Loaded {
    InputFile file;
    std::unique_ptr<const Assembly> assembly;
    Diagnostic failure;
  };

  const ModuleEntry& entry(ModuleIndex module) const;
  const Loaded& loaded(ModuleIndex module) const;
  Loaded load(const ModuleEntry& wanted) const;
  Loaded search_for(const ModuleEntry& wanted) const;

  ModuleList list_;
  const AddressMap& addresses_;
  const FileFinder& finder_;
  std::vector<Lazy<Loaded>> loaded_;
};

} // namespace r2rscope
