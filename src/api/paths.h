#pragma once

#include "base/error.h"
#include "os/path.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace r2rscope::api {

inline std::vector<std::string> texts_of(std::span<const std::filesystem::path> paths) {
  std::vector<std::string> texts(paths.size());
  std::ranges::transform(paths, texts.begin(), text_of);
  return texts;
}

inline void require_paths(std::span<const std::filesystem::path> paths) {
  if (paths.empty()) {
    fail(Problem::usage, "the request names no file or folder");
  }
}

} // namespace r2rscope::api
