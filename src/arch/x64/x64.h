#pragma once

#include "arch/architecture.h"

namespace r2rscope::x64 {

constexpr uint8_t first_xmm = 16;

const Architecture& architecture();

} // namespace r2rscope::x64
