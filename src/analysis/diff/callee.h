#pragma once

// A capture has a callee's name from the JIT, which leaves out some of what its parameters are. Where threads garbled
// the JIT's listing it has our whole name, or none, and which calls those are differs from run to run.

#include "model/name.h"

#include <cstdint>
#include <memory>
#include <string_view>

namespace r2rscope {

/// From the best to the worst.
enum class Likeness : uint8_t {
  same,
  /// Nothing shows a difference, but there is something that could not be compared.
  unchecked,
  different,
};

/// Whole, and without ordinals. Null if there is no name.
using Callee = std::shared_ptr<const Name>;

Likeness compare_callees(const Callee& before, const Callee& after);

} // namespace r2rscope
