#pragma once

// The ReadyToRun images of a process's assemblies, and what the runtime made of their conditions.

#include "analysis/missing/reason_finder.h"
#include "sources/process/module_files.h"
#include "sources/r2r/image.h"

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace r2rscope {

/// One image, which several assemblies share if it is a composite. Not shared between threads.
class LoadedCode {
public:
  /// `mapped` is the file that holds it: its own, or a bundle.
  LoadedCode(std::unique_ptr<const R2rImage> image, const AddressSpace& process, const std::filesystem::path& mapped);

  const R2rImage& image() const { return *image_; }
  /// The bodies of a MethodDef and of its instances.
  std::span<const Method* const> bodies_of(const Method& definition) const;
  LikelyReason explain(const Method& definition);

  /// The condition of the whole image that failed in the process, or nothing.
  const std::optional<std::string>& failed_condition() const { return failed_condition_; }
  /// Of a body that the runtime rejected.
  std::string failed_condition(const Method& body) const;

private:
  /// The runtime fills a cell once its fixup holds. None if the process does not map the file, as when it is
  /// compressed.
  std::optional<bool> is_filled(CellIndex cell) const;
  std::string name_of(CellIndex cell) const;

  std::unique_ptr<const R2rImage> image_;
  const AddressSpace& process_;
  std::vector<ProcessMapping> mappings_;
  /// By module, token and variant.
  std::vector<const Method*> bodies_;
  CalledMethods called_;
  std::map<ModuleIndex, ReasonFinder> reasons_;
  std::optional<std::string> failed_condition_;
};

/// Where an assembly's precompiled code is.
struct AssemblyCode {
  /// Null if it has none, or that cannot be read.
  LoadedCode* code = nullptr;
  /// The assembly's index there.
  ModuleIndex module{};
  /// Why it cannot be read.
  std::string failure;
};

/// Opens each image when it is first asked for. Not shared between threads.
class LoadedImages {
public:
  /// The arguments must outlive it. `places` leads to composites, and to the assemblies that they need.
  LoadedImages(const ModuleFiles& files, const AddressSpace& process, const OpenOptions& places)
      : files_(files), process_(process), places_(places) {}

  const AssemblyCode& of(ModuleIndex module);

private:
  AssemblyCode open(const ModuleFile& module);

  const ModuleFiles& files_;
  const AddressSpace& process_;
  const OpenOptions& places_;
  std::map<ModuleIndex, AssemblyCode> assemblies_;
  std::map<std::filesystem::path, LoadedCode> images_;
};

} // namespace r2rscope
