#pragma once

// The runtime's names for its helpers (readytorun.h) and instruction sets (readytoruninstructionset.h).

#include "base/names.h"
#include "format/version.h"

#include <cstdint>

namespace r2rscope {

/// The cell that holds the image's own module handle, which thunks pass along.
constexpr uint32_t module_helper = 0x01;

Named helper_name(uint32_t number, const Features& features);
Named instruction_set_name(uint32_t number);

} // namespace r2rscope
