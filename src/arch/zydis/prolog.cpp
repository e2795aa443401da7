#include "arch/zydis/prolog.h"

#include "arch/x64/x64.h"
#include "arch/zydis/encoding.h"

#include <utility>

namespace r2rscope {
namespace {

constexpr unsigned sp_number = 4;

/// The constant that the instruction's memory operand adds to the stack pointer, if it is made so.
std::optional<int32_t> stack_offset_of(const IntelEncoding& encoding) {
  const auto& memory = encoding.memory;
  if (!memory || memory->base != sp_number || memory->index) {
    return std::nullopt;
  }
  // The only such stores in a prolog are of whole vectors, whose size is then the unit.
  const bool is_scaled =
      encoding.scheme == IntelEncoding::Scheme::evex && encoding.map == 1 && memory->displacement.size == 1;
  return static_cast<int32_t>(memory->displacement.value * (is_scaled ? encoding.vector_size : 1));
}

uint32_t negated(int64_t value) { return 0 - static_cast<uint32_t>(value); }

FrameStep address_step(unsigned destination, int32_t offset, PendingSizes& pending) {
  if (destination == sp_number) {
    return {.bytes = negated(offset)};
  }
  pending.at(destination) = negated(offset);
  return {.registers = set_of(make_register(destination)), .stack_offset = offset, .points_register = true};
}

FrameStep lea_step(const IntelEncoding& encoding, PendingSizes& pending) {
  if (const std::optional<int32_t> offset = stack_offset_of(encoding)) {
    return address_step(encoding.reg, *offset, pending);
  }
  const auto& memory = encoding.memory;
  return {.ends_probe = encoding.reg == sp_number && memory && memory->base && !memory->index &&
                        memory->displacement.size == 4 &&
                        pending.at(*memory->base) == (static_cast<uint64_t>(memory->displacement.value) & UINT32_MAX)};
}

FrameStep word_step(const IntelEncoding& encoding, PendingSizes& pending) {
  constexpr unsigned add = 0;
  constexpr unsigned subtract = 5;
  if ((encoding.is(0x81) || encoding.is(0x83)) && encoding.other == sp_number) {
    const int64_t amount = encoding.immediate.value;
    if (encoding.is(encoding.opcode, add)) {
      return {.bytes = negated(amount)};
    }
    return {.bytes = encoding.is(encoding.opcode, subtract) ? static_cast<uint32_t>(amount) : 0};
  }
  if (encoding.is(0x8d)) {
    return lea_step(encoding, pending);
  }
  if (const std::optional<int32_t> offset = stack_offset_of(encoding); offset && encoding.is(0x89)) {
    return {set_of(make_register(encoding.reg)), 0, *offset};
  }
  if (!encoding.other || !(encoding.is(0x89) || encoding.is(0x8b))) {
    return {};
  }
  const auto [destination, source] =
      encoding.is(0x8b) ? std::pair(encoding.reg, *encoding.other) : std::pair(*encoding.other, encoding.reg);
  if (source == sp_number) {
    return address_step(destination, 0, pending);
  }
  return {.bytes = destination == sp_number ? pending.at(source) : 0};
}

} // namespace

FrameStep intel_frame_step(Bytes instruction, uint8_t word_size, PendingSizes& pending) {
  const bool is_wide = word_size == 8;
  const IntelEncoding encoding = IntelEncoding::read(instruction.span(), is_wide);
  if (encoding.map == 0 && (encoding.opcode & 0xf8) == 0x50) {
    // The first three registers are scratch on every system.
    return {.registers = set_of(make_register(encoding.reg)), .bytes = word_size, .pushes_scratch = encoding.reg < 3};
  }
  if (encoding.is_push2()) {
    return {.registers = set_of(make_register(encoding.third)) | set_of(make_register(encoding.other.value_or(0))),
            .bytes = 2U * word_size};
  }
  // `movaps` or `movups` to the stack.
  if (is_wide && encoding.map == 1 && (encoding.opcode == 0x29 || encoding.opcode == 0x11)) {
    const std::optional<int32_t> offset = stack_offset_of(encoding);
    return offset ? FrameStep{set_of(make_register(x64::first_xmm + encoding.reg)), 0, *offset} : FrameStep{};
  }
  return is_wide && !encoding.is_wide ? FrameStep{} : word_step(encoding, pending);
}

} // namespace r2rscope
