#pragma once

#include "diff/digests.h"

#include <span>
#include <vector>

namespace r2rscope {

/// A method and its counterpart. One is null for a method that was added or removed.
struct MethodPair {
  const MethodDigest* before = nullptr;
  const MethodDigest* after = nullptr;

  const MethodDigest& latest() const { return after != nullptr ? *after : *before; }
  bool is_in_both() const { return before != nullptr && after != nullptr; }
  Growth growth(Metric metric) const {
    return {before != nullptr ? before->measures[metric] : 0, after != nullptr ? after->measures[metric] : 0};
  }
};

/// Every method is in one pair: first the new side's, in their order, and then those that were removed.
std::vector<MethodPair> match_methods(std::span<const MethodDigest> before, std::span<const MethodDigest> after);

} // namespace r2rscope
