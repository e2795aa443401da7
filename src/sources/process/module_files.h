// The assemblies that a process loaded, numbered as its capture will have them.
#pragma once

#include "formats/bundle/bundle.h"
#include "formats/metadata/assembly.h"
#include "os/input_file.h"
#include "sources/process/address_space.h"

#include <map>
#include <memory>
#include <optional>

namespace r2rscope {

struct ModuleFile {
  std::string name;
  /// Empty and null for one that cannot be read, as when it was built in memory.
  InputFile file;
  std::unique_ptr<const Assembly> assembly;

  /// Throws if the file is no assembly.
  static ModuleFile of(InputFile file);
};

/// Index 0 is for what belongs to no assembly. Not shared between threads.
class ModuleFiles final : public AssemblySet {
public:
  /// `process` must outlive it.
  explicit ModuleFiles(const AddressSpace& process);

  /// `path` is the process's own, or a bare name for a member of its single-file bundle. Throws if there is none.
  ModuleFile open(std::string_view path) const;
  /// A build that is loaded again keeps its index.
  ModuleIndex add(ModuleFile module);

  std::span<const ModuleFile> all() const { return modules_; }
  /// Throws if it is not among them.
  const ModuleFile& core_library() const;
  const std::filesystem::path& program() const { return program_; }

  const Assembly* find(ModuleIndex module) const override { return at(module).assembly.get(); }
  std::string_view name(ModuleIndex module) const override { return at(module).name; }
  const ModuleFile& at(ModuleIndex module) const;

private:
  const AddressSpace& process_;
  std::filesystem::path program_;
  std::optional<Bundle> bundle_;
  std::vector<ModuleFile> modules_;
  std::map<std::string, ModuleIndex> by_build_;
};

} // namespace r2rscope
