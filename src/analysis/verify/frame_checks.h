#pragma once

#include "analysis/verify/finding.h"
#include "analysis/verify/method_code.h"

#include <optional>

namespace r2rscope {

/// What a method's signature says of its arguments.
struct ArgumentShape {
  /// With `this`.
  uint32_t count = 0;
  /// None of them can be a structure, so each takes at most eight bytes of stack.
  bool are_small = false;
};

/// That each prolog does what its unwind codes say, and that variables and GC slots lie in the frame that it makes.
void check_frame(const MethodCode& method, const Target& target, std::optional<ArgumentShape> arguments,
                 Findings& findings);

} // namespace r2rscope
