#pragma once

#include "arch/architecture.h"

namespace r2rscope::arm64 {

constexpr Register fp{29};
constexpr Register lr{30};
constexpr Register sp{31};
constexpr uint8_t first_vector = 32;

const Architecture& architecture();

} // namespace r2rscope::arm64
