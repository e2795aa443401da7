#pragma once

// `size --retained`: what an image would lose with each method or type of the source.

#include "sources/input/file_sizes.h"

#include <string>
#include <vector>

namespace r2rscope {

struct Retainer {
  /// With generic parameters in place of arguments. Escaped.
  std::string name;
  /// Not escaped.
  std::string assembly;
  /// Bytes of its own compiled methods, in all their instances.
  uint64_t size = 0;
  /// Those, and the bytes of the methods that would not be compiled without them.
  uint64_t retained_size = 0;
  uint64_t retained_methods = 0;
};

/// Each list has those that retain most first.
struct Retainers {
  std::vector<Retainer> methods;
  std::vector<Retainer> types;

  /// Adds those of a file whose owners were tracked, and keeps the `top` of each list.
  void add(const FileSizes& file, size_t top, unsigned jobs, Diagnostics& diagnostics);
};

} // namespace r2rscope
