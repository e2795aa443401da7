#pragma once

#include "arch/arm/xdata.h"

namespace r2rscope::arm64 {

/// Microsoft's names. `_x` also allocates: it stores with pre-decrement, or loads with post-increment.
enum class UnwindOp : uint8_t {
  alloc_s,
  save_r19r20_x,
  save_fplr,
  save_fplr_x,
  alloc_m,
  save_regp,
  save_regp_x,
  save_reg,
  save_reg_x,
  save_lrpair,
  save_fregp,
  save_fregp_x,
  save_freg,
  save_freg_x,
  alloc_l,
  set_fp,
  add_fp,
  nop,
  end,
  end_c,
  save_next,
  pac_sign_lr,
};

const arm::XdataFormat& xdata_format();

} // namespace r2rscope::arm64
