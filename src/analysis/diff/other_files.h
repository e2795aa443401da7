#pragma once

// The files of a folder or bundle that hold no native code of .NET's. They are compared by their bytes.

#include "analysis/diff/matching.h"
#include "sources/input/identity.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

struct OtherFile {
  /// Within its folder or bundle. Escaped.
  std::string name;
  FileKind kind = FileKind::other;
  bool is_new = false;
  int64_t size = 0;
  uint64_t hash = 0;

  static OtherFile of(std::string name, FileKind kind, bool is_new, Bytes contents);
};

struct OtherFileDifference {
  std::string name;
  /// Of the new side, unless it was removed.
  FileKind kind = FileKind::other;
  Fate fate = Fate::changed;
  Growth size;
  /// On either side.
  bool is_il_only = false;
};

struct OtherFiles {
  /// By name.
  std::vector<OtherFileDifference> differences;
  size_t unchanged_il_only = 0;
  /// Of the rest.
  size_t unchanged = 0;

  static OtherFiles compare(std::span<const OtherFile> files);
};

} // namespace r2rscope
