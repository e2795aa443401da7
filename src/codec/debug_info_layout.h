#pragma once

// The constants that the decoder and the encoder of debug info share.

#include "codec/debug_info.h"

#include <array>
#include <cstdint>

namespace r2rscope::debug_layout {

/// The source flag of each bit of a packed bound.
constexpr std::array packed_sources{Bound::call_instruction, Bound::stack_empty, Bound::async};
constexpr uint32_t il_bias = 3;
/// In a fat header: uninstrumented bounds, patchpoints, rich info and async info. Only the JIT writes these.
constexpr int further_parts = 4;

} // namespace r2rscope::debug_layout
