#pragma once

#include "arch/architecture.h"

namespace r2rscope::x64 {

/// After the 32 integer registers of APX.
constexpr uint8_t first_xmm = 32;

const Architecture& architecture();

} // namespace r2rscope::x64
