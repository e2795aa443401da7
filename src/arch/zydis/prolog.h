#pragma once

#include "arch/frame.h"
#include "base/bytes.h"

namespace r2rscope {

/// For x64 or x86, whose prologs use the same few instructions. `word_size` says which.
FrameStep intel_frame_step(Bytes instruction, uint8_t word_size, PendingSizes& pending);

} // namespace r2rscope
