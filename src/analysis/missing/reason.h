#pragma once

// Why a compiler leaves a method to the JIT. An image does not say, so these are inferred from the rules in crossgen2's
// CorInfoImpl.ReadyToRun.cs and ReadyToRunLibraryRootProvider.cs.

#include <cstdint>
#include <string>
#include <string_view>

namespace r2rscope {

enum class Reason : uint8_t {
  aggressive_optimization,
  bypassed,
  always_throws,
  inlined_or_unused,
  not_awaited,
  open_generic,
  vector_t,
  hardware_intrinsics,
  unstable_layout,
  pinvoke,
  unsafe_accessor,
  varargs,
  tail_call,
  static_virtual,
  boxing,
  runtime_helper,
  missing_reference,
  partial_image,
  unknown,
};

struct ReasonText {
  std::string_view code;
  std::string_view meaning;
};

ReasonText text_of(Reason reason);

struct LikelyReason {
  Reason reason = Reason::unknown;
  /// What in the method points to it, if the reason does not say. Escaped.
  std::string evidence;
};

} // namespace r2rscope
