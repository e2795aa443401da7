#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace r2rscope {

/// Items cut into runs of one length, as the work of an ordered_map. The last run may be shorter.
template <class Item> struct Pieces {
  std::span<Item> items;
  size_t length = 1;

  size_t count() const { return (items.size() + length - 1) / length; }
  std::span<Item> operator[](size_t piece) const {
    const std::span<Item> rest = items.subspan(piece * length);
    return rest.first(std::min(rest.size(), length));
  }
};

} // namespace r2rscope
