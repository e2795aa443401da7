#pragma once

// The request and the result of `size`.

#include "analysis/size/size_tree.h"
#include "base/progress.h"
#include "sources/input/file_sizes.h"
#include "sources/input/given_files.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

/// The files to measure, each once. A file's `relative` is its name as a group, which pairs it with one of the base.
struct SizeInputs {
  std::vector<GivenFile> files;
  std::optional<std::vector<GivenFile>> base;
  Diagnostics problems;

  /// This is a step of its own, so that it can come before an output is begun in one of the folders.
  static SizeInputs list(std::span<const std::string> paths, std::span<const std::string> bases);
};

struct SizeRequest {
  SizeInputs inputs;
  std::vector<Level> levels;
  SizeTree::Order order;
  bool keeps_short_names = false;
  MeasureOptions measure;
  Progress progress;
};

struct SizeResult {
  struct File {
    std::string path;
    PartSizes parts;
    /// As a group. Escaped.
    std::string name;
    /// In its archive, if it is in one.
    std::optional<uint64_t> packed_size;
  };

  std::vector<File> files;
  PartSizes parts;
  /// Of the build that this is compared with.
  std::optional<PartSizes> base;
  /// Whether a file of either side is in an archive. The sums count any other file at its size.
  bool has_archive = false;
  uint64_t packed_size = 0;
  uint64_t base_packed_size = 0;
  /// Sorted as the request asks.
  std::unique_ptr<SizeTree> tree;
  /// The file names of composites that hold the code of a component, but were not measured. Not escaped.
  std::vector<std::string> uncounted_composites;
};

/// `visit` sees each file that is not of the base, while it is open. Throws if a side has none that can be measured.
SizeResult measure_sizes(const SizeRequest& request, Diagnostics& diagnostics, const FileSizesVisitor& visit = {});

} // namespace r2rscope
