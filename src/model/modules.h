#pragma once

// The assemblies whose tokens an image uses, by the index that its signatures give them (Module::GetModuleFromIndex
// in the runtime, and crossgen2's ManifestMetadataTableNode.cs):
//
//     0               the image's own assembly; unused in a composite
//     1 to N          its N assembly references; a composite has none
//     N + 1           the manifest's own metadata; older versions leave it unused, and their composites leave it out
//     the rest        the manifest's assembly references, of which a composite's components come first
//
// A capture numbers its assemblies from 1, and gives 0 to methods that belong to none.

#include "base/diagnostics.h"
#include "base/lazy.h"
#include "formats/metadata/assembly.h"
#include "model/file_finder.h"
#include "os/input_file.h"
#include "sources/r2r/image_header.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

/// An assembly whose methods an image holds.
struct Component {
  ModuleIndex module{};
  SectionTable table;
};

class Modules final : public AssemblySet {
public:
  /// The header and the finder must outlive it.
  Modules(const ImageHeader& header, const FileFinder& finder, Diagnostics& diagnostics);

  const Assembly* find(ModuleIndex module) const override {
    const Loaded* known = raw(module) < loaded_.size() ? loaded_[raw(module)].peek() : nullptr;
    return (known != nullptr ? *known : loaded(module)).assembly.get();
  }
  std::string_view name(ModuleIndex module) const override { return slot(module).name; }

  /// Every index is below this.
  size_t size() const { return slots_.size(); }
  /// The file that an assembly was read from. Empty if it is embedded or missing.
  const InputFile& file(ModuleIndex module) const { return loaded(module).file; }

  const std::vector<Component>& components() const { return components_; }
  /// The assemblies that the manifest lists, in its order.
  std::vector<ModuleIndex> manifest_references() const;
  /// The build that the image was compiled against, if it says.
  std::optional<Guid> required_mvid(ModuleIndex module) const { return slot(module).mvid; }
  /// Its metadata lies in this image.
  bool is_embedded(ModuleIndex module) const { return slot(module).embedded.size > 0; }
  /// Letter case is ignored.
  std::optional<ModuleIndex> find_by_name(std::string_view name) const;

  /// Adds a diagnostic for each assembly that was asked for and could not be had.
  void report_missing(Diagnostics& diagnostics) const;

private:
  struct Slot {
    std::string_view name;
    std::optional<Guid> mvid;
    /// Its metadata, if that lies in this image.
    RvaRange embedded;
  };

  struct Loaded {
    InputFile file;
    std::unique_ptr<const Assembly> assembly;
    Diagnostic failure;
  };

  const Slot& slot(ModuleIndex module) const;
  const Loaded& loaded(ModuleIndex module) const;
  void add_references(RvaRange metadata);
  void read_manifest();
  void read_components();
  void add_captured_modules(Diagnostics& diagnostics);
  Loaded load(const Slot& wanted) const;
  Loaded search_for(const Slot& wanted) const;

  const ImageHeader& header_;
  const FileFinder& finder_;
  std::vector<Slot> slots_;
  std::vector<Lazy<Loaded>> loaded_;
  size_t first_manifest_reference_ = 0;
  std::vector<Component> components_;
};

} // namespace r2rscope
