#pragma once

#include "base/diagnostics.h"
#include "model/method.h"
#include "sources/r2r/image.h"

#include <vector>

namespace r2rscope {

/// Every precompiled method of an image, from its entry-point tables. The image need not have its methods yet.
std::vector<Method> read_entry_points(const R2rImage& image, Diagnostics& diagnostics);

} // namespace r2rscope
