#pragma once

// The constants that the decoder and the encoder of debug info share.

#include "formats/r2r/codec/debug_info.h"

#include <array>
#include <cstdint>

namespace r2rscope::debug_layout {

/// The source flag of each bit of a packed bound.
constexpr std::array packed_sources{Bound::call_instruction, Bound::stack_empty, Bound::async};
constexpr uint32_t il_bias = 3;
/// In a fat header, between the variables and the async info: uninstrumented bounds, patchpoints and rich info. They
/// are the runtime's own.
constexpr int runtime_parts = 3;

} // namespace r2rscope::debug_layout
