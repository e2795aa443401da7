#pragma once

// Gives the bodies of a capture RVAs and runtime functions, so that 32 bits address the code of every source.

#include "arch/unwind.h"
#include "base/diagnostics.h"
#include "formats/capture/capture.h"
#include "model/method.h"
#include "model/tier_choice.h"

#include <vector>

namespace r2rscope {

struct CaptureLayout {
  AddressMap addresses;
  /// By address.
  std::vector<FunctionEntry> functions;
  /// For each function, the index of its body in the capture.
  std::vector<uint32_t> body_of_function;
  /// One for each body of the tier that was chosen, by address.
  std::vector<Method> methods;

  static CaptureLayout of(const Capture& capture, const TierChoice& tier, Diagnostics& diagnostics);
};

/// Its module and token, with no code.
Method definition_of(const CapturedMethod& method, const Capture& capture);

/// Gives a method the generic arguments that a record stores for it, which go in `types`.
MemberReference read_instance(const Method& method, Bytes instance, TypeStore& types);

} // namespace r2rscope
