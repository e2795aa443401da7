#pragma once

#include "sources/r2r/image.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

/// How often the training runs entered the IL block at `il`, or left it for the one at `target_il`.
struct ProfileCount {
  uint32_t il = 0;
  std::optional<uint32_t> target_il;
  int64_t count = 0;
};

/// From the PGO data that the image carries for this very instance. The JIT counts only as many edges as it needs
/// to work out the rest.
std::vector<ProfileCount> profile_counts(const Image& image, const Method& method);

} // namespace r2rscope
