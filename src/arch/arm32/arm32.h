#pragma once

#include "arch/architecture.h"

namespace r2rscope::arm32 {

constexpr Register sp{13};
constexpr Register lr{14};
constexpr Register pc{15};
/// Debug info counts floating-point registers as s0 to s31, and unwind info counts the same bits as d0 to d15. The JIT
/// uses no others.
constexpr uint8_t first_single = 16;
constexpr uint8_t first_double = 48;

const Architecture& architecture();

} // namespace r2rscope::arm32
