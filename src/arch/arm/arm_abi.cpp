#include "arch/arm/arm_abi.h"

#include "arch/architecture.h"

#include <bit>
#include <ranges>

namespace r2rscope::arm {
namespace {

bool sets_frame_pointer(const UnwindCode& code) {
  return code.op == "set_fp" || code.op == "add_fp" || code.op == "save_sp";
}

bool signs_return_address(const UnwindCode& code) { return code.op == "pac_sign_lr"; }

Register lowest_of(RegisterSet registers) { return static_cast<Register>(std::countr_zero(registers)); }

void undo(const UnwindCode& code, FrameBuilder& frame) {
  if (signs_return_address(code)) {
    frame.toggle_signed_return_address();
  } else if (sets_frame_pointer(code)) {
    if (const std::optional<int64_t> depth = frame.body().frame_pointer_depth) {
      frame.set_depth(*depth + code.stack_offset.value_or(0));
    }
  } else {
    frame.set_depth(frame.depth() - code.bytes.value_or(0));
    for (RegisterSet rest = code.registers; rest != 0; rest &= rest - 1) {
      frame.restored(lowest_of(rest));
    }
  }
}

} // namespace

void ArmAbi::apply(const UnwindCode& code, FrameBuilder& frame) const {
  frame.set_depth(frame.depth() + code.bytes.value_or(0));
  int64_t depth = frame.depth() - code.stack_offset.value_or(0);
  if (signs_return_address(code)) {
    frame.toggle_signed_return_address();
  } else if (sets_frame_pointer(code)) {
    frame.set_frame_pointer(lowest_of(code.registers), depth);
  } else {
    for (RegisterSet rest = code.registers; rest != 0; rest &= rest - 1) {
      if (is_kept_for_caller(lowest_of(rest))) {
        frame.saved(lowest_of(rest), depth);
      }
      depth -= saved_size(lowest_of(rest));
    }
  }
}

void ArmAbi::describe_frame(const FrameSource& function, FrameBuilder& frame) const {
  const Architecture& architecture = *function.target.architecture;
  Unwind unwind =
      architecture.unwinding().decode_unwind(function.addresses.at(function.unwind, "unwind info"), function.target);
  architecture.unwinding().fit_unwind_to_code(function.code.bytes, unwind);
  for (const UnwindCode& code : std::views::reverse(unwind.codes)) {
    frame.at(code.offset);
    apply(code, frame);
  }
  frame.end_prolog();
  for (const Epilog& epilog : unwind.epilogs) {
    const uint32_t end = end_of(epilog, function.code.bytes);
    frame.begin_exit(epilog.start, end);
    for (const UnwindCode& code : epilog.codes) {
      if (code.offset < end) {
        frame.at(code.offset);
        undo(code, frame);
      }
    }
    frame.end_exit();
  }
}

} // namespace r2rscope::arm
