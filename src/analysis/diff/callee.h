#pragma once

// A capture names a callee in the JIT's words. Where threads garbled the JIT's listing it has our words, or none, and
// which calls those are differs from run to run.

#include "base/text.h"

#include <cstdint>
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
  /// Hashes of the name, and of the part on which both notations agree. 0 if there is no name.
  uint64_t whole = 0;
  uint64_t bare = 0;
  bool is_in_jit_notation = false;

  static Callee named(std::string_view name, Text& scratch);
};

Likeness compare_callees(const Callee& before, const Callee& after);

} // namespace r2rscope
