#pragma once

#include "base/address_map.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace r2rscope {

/// Numbers a set of addresses from 1, in their order.
class Labels {
public:
  void clear() { addresses_.clear(); }
  void add(Rva rva) { addresses_.push_back(rva); }

  /// Call it after the last `add`.
  void number() {
    std::ranges::sort(addresses_);
    addresses_.erase(std::ranges::unique(addresses_).begin(), addresses_.end());
  }

  const std::vector<Rva>& addresses() const { return addresses_; }

  /// 0 if the address has no label.
  size_t find(Rva rva) const {
    const auto found = std::ranges::lower_bound(addresses_, rva);
    return found != addresses_.end() && *found == rva ? static_cast<size_t>(found - addresses_.begin()) + 1 : 0;
  }

  /// Both ends count.
  bool any_within(Rva first, Rva last) const {
    const auto found = std::ranges::lower_bound(addresses_, first);
    return found != addresses_.end() && *found <= last;
  }

private:
  std::vector<Rva> addresses_;
};

} // namespace r2rscope
