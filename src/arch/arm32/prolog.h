#pragma once

#include "arch/frame.h"
#include "base/bytes.h"

namespace r2rscope::arm32 {

FrameStep read_frame_step(Bytes instruction, PendingSizes& pending);

} // namespace r2rscope::arm32
