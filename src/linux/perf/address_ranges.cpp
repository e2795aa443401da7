#include "linux/perf/address_ranges.h"

#include <algorithm>

namespace r2rscope::perf {

void AddressRanges::add(uint64_t start, uint64_t end) {
  for (auto next = ends_.upper_bound(end); next != ends_.begin() && std::prev(next)->second >= start;) {
    start = std::min(start, std::prev(next)->first);
    end = std::max(end, std::prev(next)->second);
    ends_.erase(std::prev(next));
  }
  ends_.emplace(start, end);
}

std::optional<uint64_t> AddressRanges::find(uint64_t address) const {
  const auto next = ends_.upper_bound(address);
  return next != ends_.begin() && address < std::prev(next)->second ? std::optional(std::prev(next)->first)
                                                                    : std::nullopt;
}

} // namespace r2rscope::perf
