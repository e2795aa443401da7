#pragma once

#include <cstddef>

namespace r2rscope {

/// Binary search over a table in a file: the first index below `count` that is `reached`, or `count`.
/// Unlike the standard searches, it is defined for a table that turns out not to be sorted.
template <class Predicate> size_t first_index_where(size_t count, const Predicate& reached) {
  size_t first = 0;
  while (count > 0) {
    const size_t half = count / 2;
    const bool before = !reached(first + half);
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

} // namespace r2rscope
