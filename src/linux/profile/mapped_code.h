#pragma once

// The files that a process has mapped for execution at one moment. Each is opened when a sample first needs it.

#include "linux/process/image_file.h"
#include "linux/profile/native_library.h"
#include "model/code_map.h"
#include "sources/process/address_space.h"

#include <map>
#include <memory>
#include <variant>

namespace r2rscope {

struct PrecompiledCode {
  const CodeSource* image = nullptr;
  /// Where the process has RVA 0.
  uint64_t base = 0;
  const Stretch* stretch = nullptr;
};

struct CodeOfFile {
  std::string library;
  std::variant<NativeCode, PrecompiledCode> code;
};

class MappedCode {
public:
  /// `space` must outlive it.
  MappedCode(int process, const AddressSpace& space);

  /// Returns whether it changes what some address means.
  bool add(const ProcessMapping& mapping);
  /// All that the process has now.
  void read_all();

  /// None if the address is in no file, as the JIT's code is not. What it points to lasts as long as this object.
  std::optional<CodeOfFile> find(uint64_t address);

  bool is_executable(uint64_t address) const { return region_at(address) != nullptr; }

  /// Where the images are, and so most likely the other assemblies.
  const std::set<std::filesystem::path>& folders() const { return folders_; }
  const Diagnostics& problems() const { return problems_; }

private:
  struct File {
    /// Empty if it cannot be read.
    std::filesystem::path path;
    std::filesystem::file_time_type written;
    std::string name;
    bool is_opened = false;
    ImageFile images;
    std::map<const FileImage*, CodeMap> maps;
    std::optional<NativeLibrary> library;
  };

  /// What is left of a mapping.
  struct Region {
    uint64_t end = 0;
    uint64_t mapping_start = 0;
    FilePages pages;
    /// Null for the runtime's own memory.
    File* file = nullptr;
  };

  const Region* region_at(uint64_t address) const;
  File* file_of(const std::string& mapped_path);
  void open(File& file);

  int process_;
  const AddressSpace& space_;
  /// By start.
  std::map<uint64_t, Region> regions_;
  std::map<std::pair<std::string, std::filesystem::file_time_type>, File> files_;
  std::set<std::filesystem::path> folders_;
  Diagnostics problems_;
};

} // namespace r2rscope
