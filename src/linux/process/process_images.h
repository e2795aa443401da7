#pragma once

// The images that a running process, or a core dump, has loaded.

#include "linux/process/image_file.h"
#include "linux/process/live_process.h"
#include "linux/process/store.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace r2rscope {

struct LoadedImage {
  uint64_t base = 0;
  std::filesystem::path companion;
  Target target;
};

class ProcessImages {
public:
  /// `root` is where the process's root folder can be read, or empty.
  ProcessImages(std::filesystem::path root, CompanionStore store) : root_(std::move(root)), store_(std::move(store)) {}

  /// Those that earlier calls did not give. Each problem is reported once too.
  std::vector<LoadedImage> find_new(std::span<const ProcessMapping> mappings, const MemoryReader& memory,
                                    Diagnostics& diagnostics);

private:
  using Mappings = std::vector<const ProcessMapping*>;

  void search_file(const std::string& mapped_path, const Mappings& mappings, const MemoryReader& memory,
                   std::vector<LoadedImage>& found, Diagnostics& diagnostics);

  std::filesystem::path root_;
  CompanionStore store_;
  std::set<std::filesystem::path> folders_;
  std::map<std::string, ImageFile> files_;
  std::set<uint64_t> known_bases_;
  std::set<std::string> refused_;
};

} // namespace r2rscope
