#pragma once

// The orders in which files and methods that differ are shown, in every format.

#include "analysis/diff/matching.h"
#include "analysis/diff/metrics.h"

#include <array>
#include <span>
#include <string_view>

namespace r2rscope {

enum class RankBy : uint8_t {
  /// Up or down.
  change,
  growth,
  /// Code that is left to the JIT is no saving, so it comes last.
  shrinkage,
  /// Of the base. What had no code there has no percentage, and comes last.
  percent,
};

inline constexpr std::array all_rankings{RankBy::change, RankBy::growth, RankBy::shrinkage, RankBy::percent};

std::string_view ranking_name(RankBy by);

/// A file or a method, by its index.
struct Contender {
  size_t index = 0;
  Growth growth;
  Fate fate = Fate::changed;
};

/// Moves the first `count` to the front, in order, and returns them. Equals go by their indices.
std::span<const Contender> rank_first(std::span<Contender> contenders, RankBy by, size_t count);

} // namespace r2rscope
