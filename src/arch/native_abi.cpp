#include "arch/native_abi.h"

#include <bit>

namespace r2rscope {

std::optional<int64_t> NativeAbi::entry_argument(int32_t stored, const BodyFrame& /*frame*/) const {
  return int64_t{stored} - traits_.return_address_size;
}

FrameBuilder::FrameBuilder(const NativeAbi& abi, Register stack_pointer)
    : abi_(abi), stack_pointer_(stack_pointer), program_(abi.traits().factors) {}

dwarf::FrameProgram FrameBuilder::common_rules() const {
  const NativeTraits& traits = abi_.traits();
  dwarf::FrameProgram common(traits.factors);
  common.define_cfa(abi_.dwarf_register(stack_pointer_), traits.return_address_size);
  if (traits.return_address_size > 0) {
    common.saved_at(traits.return_address, -traits.return_address_size);
  }
  return common;
}

void FrameBuilder::start(uint32_t code_size) {
  program_.clear();
  size_ = code_size;
  offset_ = 0;
  body_ = state_ = {abi_.traits().return_address_size};
}

bool FrameBuilder::advance() {
  if (offset_ < size_) {
    program_.advance_to(offset_);
  }
  return offset_ < size_;
}

void FrameBuilder::set_depth(int64_t depth) {
  if (std::exchange(state_.depth, depth) != depth && state_.frame_pointer == Register::none && advance()) {
    program_.define_cfa_offset(depth);
  }
}

void FrameBuilder::set_frame_pointer(Register reg, int64_t depth) {
  state_.frame_pointer = reg;
  state_.frame_pointer_depth = depth;
  if (advance()) {
    program_.define_cfa(abi_.dwarf_register(reg), depth);
  }
}

void FrameBuilder::push(Register reg, uint32_t size) {
  set_depth(depth() + size);
  saved(reg, depth());
}

void FrameBuilder::pop(Register reg, uint32_t size) {
  set_depth(depth() - size);
  restored(reg);
}

void FrameBuilder::saved(Register reg, int64_t depth) {
  state_.saved |= set_of(reg);
  if (advance()) {
    program_.saved_at(abi_.dwarf_register(reg), -depth);
  }
}

void FrameBuilder::saved(Register reg, const dwarf::Expression& address) {
  state_.saved |= set_of(reg);
  if (advance()) {
    program_.saved_at(abi_.dwarf_register(reg), address);
  }
}

void FrameBuilder::restored(Register reg) {
  if (reg == state_.frame_pointer) {
    state_.frame_pointer = Register::none;
    if (advance()) {
      program_.define_cfa(abi_.dwarf_register(stack_pointer_), state_.depth);
    }
  }
  // Left alone, the rule would point below the stack pointer, which a profiler does not copy.
  if ((state_.saved & set_of(reg)) != 0 && advance()) {
    program_.restore(abi_.dwarf_register(reg));
  }
  state_.saved &= ~set_of(reg);
}

void FrameBuilder::lost(RegisterSet registers) {
  for (RegisterSet rest = registers & ~state_.saved; rest != 0 && advance(); rest &= rest - 1) {
    program_.undefined(abi_.dwarf_register(static_cast<Register>(std::countr_zero(rest))));
  }
}

void FrameBuilder::toggle_signed_return_address() {
  if (advance()) {
    program_.negate_return_address_state();
  }
}

BodyFrame FrameBuilder::body() const {
  return {body_.depth, body_.frame_pointer == Register::none ? std::nullopt : std::optional(body_.frame_pointer_depth)};
}

void FrameBuilder::begin_exit(uint32_t start, uint32_t end) {
  offset_ = start;
  exit_end_ = end;
  before_exit_ = state_;
  if (end < size_) {
    program_.remember_state();
  }
}

void FrameBuilder::end_exit() {
  offset_ = exit_end_;
  state_ = before_exit_;
  if (advance()) {
    program_.restore_state();
  }
}

} // namespace r2rscope
