#pragma once

#include "arch/native_abi.h"
#include "arch/unwind.h"

namespace r2rscope::arm {

/// On both Arm targets each instruction of a prolog or an epilog has an unwind code, so the codes say it all.
class ArmAbi : public NativeAbi {
public:
  using NativeAbi::NativeAbi;

  void describe_frame(const FrameSource& function, FrameBuilder& frame) const final;

protected:
  virtual uint32_t end_of(const Epilog& epilog, Bytes /*code*/) const { return epilog.start + epilog.size; }
  virtual bool is_kept_for_caller(Register /*reg*/) const { return true; }
  virtual uint32_t saved_size(Register reg) const = 0;

private:
  void apply(const UnwindCode& code, FrameBuilder& frame) const;
};

} // namespace r2rscope::arm

namespace r2rscope::arm64 {
const NativeAbi& native_abi();
} // namespace r2rscope::arm64

namespace r2rscope::arm32 {
const NativeAbi& native_abi();
} // namespace r2rscope::arm32
