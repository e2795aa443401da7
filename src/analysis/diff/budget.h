#pragma once

#include "analysis/diff/metrics.h"

#include <cstdint>
#include <string_view>

namespace r2rscope {

/// How much a total may grow. A negative one asks it to shrink.
class Budget {
public:
  /// `2%`, `0.5 %`, `4096`, `10 kB` and the like. Throws for anything else, for what could be read two ways, and for
  /// a unit of bytes if the metric counts something else.
  Budget(std::string_view typed, Metric metric);

  /// The greatest growth from `before` that is within it.
  int64_t allowance(int64_t before) const;
  bool allows(Growth growth) const { return growth.delta() <= allowance(growth.before); }

private:
  long double amount_ = 0;
  bool is_percentage_ = false;
};

} // namespace r2rscope
