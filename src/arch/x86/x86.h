#pragma once

#include "arch/architecture.h"

namespace r2rscope::x86 {

constexpr uint8_t first_xmm = 8;

const Architecture& architecture();

} // namespace r2rscope::x86
