#pragma once

// The orders in which files and methods that differ are shown, in every format.

#include "analysis/diff/metrics.h"

#include <span>

namespace r2rscope {

enum class RankBy : uint8_t {
  /// Up or down.
  change,
  /// Of the base, or of 1 where that is 0.
  percent,
};

/// A file or a method, by its index.
struct Contender {
  size_t index = 0;
  Growth growth;
};

/// Moves the first `count` to the front, in order, and returns them. Equals go by their indices.
std::span<const Contender> rank_first(std::span<Contender> contenders, RankBy by, size_t count);

} // namespace r2rscope
