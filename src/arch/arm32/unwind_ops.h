#pragma once

#include "arch/arm/xdata.h"

namespace r2rscope::arm32 {

/// Microsoft's document gives these no names, so they follow Arm64's. `_w` stands for a 32-bit instruction.
enum class UnwindOp : uint8_t {
  alloc_s,
  save_regs_w,
  save_sp,
  save_r4_range,
  save_r4_range_w,
  save_d8_range,
  alloc_s_w,
  save_regs,
  save_lr,
  save_fregs,
  save_high_fregs,
  alloc_m,
  alloc_l,
  alloc_m_w,
  alloc_l_w,
  nop,
  nop_w,
  end_nop,
  end_nop_w,
  end,
};

const arm::XdataFormat& xdata_format();

} // namespace r2rscope::arm32
