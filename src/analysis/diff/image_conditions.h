#pragma once

#include "analysis/diff/matching.h"
#include "analysis/diff/premises.h"

#include <span>
#include <vector>

namespace r2rscope {

/// What the runtime requires before it uses any of an image's code, where that differs.
struct ConditionDifference {
  /// Into the images: the new side's.
  uint32_t image = 0;
  Premises removed;
  Premises added;
};

/// Two images are compared if both have native code for a selected method of one assembly.
std::vector<ConditionDifference> compare_image_conditions(std::span<const MethodPair> pairs,
                                                          std::span<const ComparedImage> images,
                                                          Diagnostics& diagnostics);

} // namespace r2rscope
