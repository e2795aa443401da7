#include "analysis/diff/ranking.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace r2rscope {
namespace {

double ranking_score(const Contender& each, RankBy by) {
  const auto delta = static_cast<double>(each.growth.delta());
  switch (by) {
  case RankBy::change: return std::abs(delta);
  case RankBy::growth: return delta;
  case RankBy::shrinkage: return each.fate == Fate::lost ? std::numeric_limits<double>::lowest() : -delta;
  case RankBy::percent: break;
  }
  const bool is_new = each.fate == Fate::added || each.fate == Fate::gained;
  return is_new ? 0 : std::abs(delta) / static_cast<double>(std::max<int64_t>(each.growth.before, 1));
}

} // namespace

std::string_view ranking_name(RankBy by) {
  constexpr auto names = std::to_array<std::string_view>({"change", "growth", "shrinkage", "percent"});
  return names.at(static_cast<size_t>(by));
}

std::span<const Contender> rank_first(std::span<Contender> contenders, RankBy by, size_t count) {
  const std::span<Contender> first = contenders.first(std::min(contenders.size(), count));
  const auto place = [by](const Contender& each) { return std::pair(-ranking_score(each, by), each.index); };
  std::ranges::nth_element(contenders, first.end(), {}, place);
  std::ranges::sort(first, {}, place);
  return first;
}

} // namespace r2rscope
