#pragma once

#include "sources/r2r/image.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

/// From the PGO data that the image carries for this very instance. The JIT counts only as many edges as it needs
/// to work out the rest.
std::vector<ProfileCount> profile_counts(const R2rImage& image, const Method& method);

} // namespace r2rscope
