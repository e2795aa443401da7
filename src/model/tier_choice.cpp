#include "model/tier_choice.h"

#include "base/ascii.h"
#include "base/error.h"

#include <algorithm>
#include <array>

namespace r2rscope {

namespace {

/// The best is last.
constexpr auto tiers_by_rank = std::to_array<std::string_view>(
    {"Instrumented Tier0", "Tier0", "MinOpts", "Instrumented Tier1", "Tier1-OSR", "FullOpts", "Tier1"});

/// Other tools' names for them: the perf map's, and the runtime's documents'.
constexpr auto other_tier_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"OSR", "Tier1-OSR"},
    {"Tier0-Instrumented", "Instrumented Tier0"},
    {"Tier1-Instrumented", "Instrumented Tier1"},
    {"QuickJitted", "Tier0"},
    {"OptimizedTier1", "Tier1"},
    {"OptimizedTier1OSR", "Tier1-OSR"},
    {"InstrumentedTier", "Instrumented Tier0"},
    {"InstrumentedTierOptimized", "Instrumented Tier1"},
    {"Optimized", "FullOpts"},
    {"MinOptJitted", "MinOpts"},
});

std::string without_punctuation(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char each) { return std::string_view(" -_[]()").find(each) != std::string_view::npos; });
  return letters;
}

} // namespace

TierChoice TierChoice::parse(std::string_view typed) {
  const std::string wanted = without_punctuation(typed);
  if (wanted == "all" || wanted == "best") {
    return {.is_best = wanted == "best"};
  }
  for (const std::string_view name : tiers_by_rank) {
    if (without_punctuation(name) == wanted) {
      return {std::string(name)};
    }
  }
  for (const auto& [other, name] : other_tier_names) {
    if (without_punctuation(other) == wanted) {
      return {std::string(name)};
    }
  }
  Text names;
  std::ranges::for_each(tiers_by_rank, [&](std::string_view name) { names << ", " << name; });
  fail(Problem::usage, "--tier takes best, all", names.view(), "; not '", typed, '\'');
}

size_t rank_of_tier(std::string_view name) {
  const auto* found = std::ranges::find(tiers_by_rank, name);
  return found == tiers_by_rank.end() ? 0 : static_cast<size_t>(found - tiers_by_rank.begin()) + 1;
}

} // namespace r2rscope
