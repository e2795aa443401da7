#pragma once

// A capture has a callee's name from the JIT, which leaves out some of what its parameters are. Where threads garbled
// the JIT's listing it has our whole name, or none, and which calls those are differs from run to run.

#include "base/text.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace r2rscope {

/// From the best to the worst.
enum class Likeness : uint8_t {
  same,
  /// Nothing shows a difference, but there is something that could not be compared.
  unchecked,
  different,
};

struct Callee {
  /// Without ordinals. Empty if there is no name.
  std::string name;

  static Callee named(std::string_view name, Text& scratch);
};

Likeness compare_callees(const Callee& before, const Callee& after);

} // namespace r2rscope
