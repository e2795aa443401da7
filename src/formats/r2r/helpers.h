#pragma once

// The runtime's names for its helpers (readytorun.h) and instruction sets (readytoruninstructionset.h).

#include "base/names.h"
#include "formats/r2r/version.h"

#include <cstdint>

namespace r2rscope {

/// The cell that holds the image's own module handle, which thunks pass along.
constexpr uint32_t module_helper = 0x01;
constexpr uint32_t get_string_helper = 0x50;

/// Whether a call of this helper is no safepoint: the write barriers, the long shifts and the stack probe.
constexpr bool helper_never_collects(uint32_t number) {
  return (number >= 0x30 && number <= 0x32) || (number >= 0xc7 && number <= 0xc9) ||
         (number >= 0x100 && number <= 0x10b) || number == 0x111;
}

Named helper_name(uint32_t number, const Features& features);
Named instruction_set_name(uint32_t number);

} // namespace r2rscope
