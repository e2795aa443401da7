#include "analysis/diff/ranking.h"

#include <algorithm>
#include <cmath>

namespace r2rscope {
namespace {

double ranking_score(const Contender& each, RankBy by) {
  const auto change = static_cast<double>(std::abs(each.growth.delta()));
  return by == RankBy::change ? change : change / static_cast<double>(std::max<int64_t>(each.growth.before, 1));
}

} // namespace

std::span<const Contender> rank_first(std::span<Contender> contenders, RankBy by, size_t count) {
  const std::span<Contender> first = contenders.first(std::min(contenders.size(), count));
  const auto place = [by](const Contender& each) { return std::pair(-ranking_score(each, by), each.index); };
  std::ranges::nth_element(contenders, first.end(), {}, place);
  std::ranges::sort(first, {}, place);
  return first;
}

} // namespace r2rscope
