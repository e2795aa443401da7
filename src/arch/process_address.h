#pragma once

#include <cstdint>

namespace r2rscope {

/// Linux loads programs and maps memory in the top third of the 47 bits that a process has.
constexpr bool could_be_process_address(uint64_t constant) { return constant >> 40 >= 0x55 && constant >> 47 == 0; }

} // namespace r2rscope
