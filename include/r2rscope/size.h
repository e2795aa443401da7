#pragma once

// Where the bytes of a build went. docs/size.md describes the parts and the levels.

#include <r2rscope/error.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::api {

/// Each member does what the command's option of that name does.
struct SizeRequest {
  /// Images, assemblies, single-file bundles, captures and folders.
  std::vector<std::filesystem::path> paths;
  /// The levels of the groups, outermost first: `file`, `assembly`, `namespace`, `type`, `method`, `generic`, `part`.
  std::vector<std::string> by;
  /// Groups to keep at each level, besides one that stands for the rest. 0 keeps all.
  size_t top = 0;
  /// The build to compare with. Groups are then ranked by their growth, whether up or down.
  std::vector<std::filesystem::path> base;
  /// Of a bundle, only these are measured, unpacked.
  std::vector<std::string> members;
  std::vector<std::filesystem::path> references;
  /// 0 for one thread on each processor.
  unsigned jobs = 0;
};

struct PartSize {
  /// `code`, `il`, `metadata` and so on.
  std::string_view name;
  uint64_t size = 0;
  /// 0 without a base, and for a single file.
  uint64_t base_size = 0;
};

struct FileSize {
  /// Not escaped.
  std::string path;
  uint64_t size = 0;
  std::vector<PartSize> parts;
};

struct SizeGroup {
  std::string name;
  uint64_t size = 0;
  uint64_t base_size = 0;
  /// Those of its bytes that are native code, and the compiled methods that have bytes in it.
  uint64_t code = 0;
  uint64_t methods = 0;
  /// Of a `generic`, those that have code.
  uint32_t instances = 0;
  /// The next level, which adds up to this group.
  std::vector<SizeGroup> groups;
};

struct SizeResult {
  uint64_t size = 0;
  uint64_t base_size = 0;
  /// The parts add up to the size, and so do the files and the groups.
  std::vector<PartSize> parts;
  std::vector<FileSize> files;
  std::vector<SizeGroup> groups;
  /// Composites that hold the code of a component, but were not among the paths. Not escaped.
  std::vector<std::string> uncounted_composites;
  std::vector<Diagnostic> diagnostics;
};

/// Throws if no file can be measured.
SizeResult size(const SizeRequest& request);

} // namespace r2rscope::api
