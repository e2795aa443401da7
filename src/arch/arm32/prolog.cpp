#include "arch/arm32/prolog.h"

#include "arch/arm/bit_field.h"
#include "arch/arm32/arm32.h"

#include <bit>

namespace r2rscope::arm32 {
namespace {

using arm::bits;

FrameStep push_step(RegisterSet registers, uint32_t size) {
  constexpr RegisterSet argument_registers = 0xf;
  return {.registers = registers,
          .bytes = static_cast<uint32_t>(std::popcount(registers)) * size,
          .pushes_scratch = (registers & ~argument_registers) == 0};
}

FrameStep below_sp(uint32_t destination, uint32_t distance, PendingSizes& pending) {
  if (destination == raw(sp)) {
    return {.bytes = distance};
  }
  pending.at(destination) = distance;
  return {set_of(make_register(destination)), 0, static_cast<int32_t>(0 - distance), true};
}

FrameStep narrow_step(uint32_t half, PendingSizes& pending) {
  if ((half & 0xfe00) == 0xb400) {
    return push_step(bits(half, 0, 8) | (bits(half, 8, 1) * set_of(lr)), 4);
  }
  if ((half & 0xff80) == 0xb080) { // sub sp, immediate
    return {.bytes = bits(half, 0, 7) * 4};
  }
  if ((half & 0xff00) == 0x4600) { // mov
    const uint32_t destination = bits(half, 0, 3) | (bits(half, 7, 1) << 3);
    if (bits(half, 3, 4) == raw(sp)) {
      return below_sp(destination, 0, pending);
    }
    return {.bytes = destination == raw(sp) ? pending.at(bits(half, 3, 4)) : 0};
  }
  return {};
}

FrameStep wide_step(uint32_t word, PendingSizes& pending) {
  const auto is = [&](uint32_t mask, uint32_t value) { return (word & mask) == value; };
  const uint32_t destination = bits(word, 8, 4);
  const uint32_t plain = (bits(word, 26, 1) << 11) | (bits(word, 12, 3) << 8) | bits(word, 0, 8);
  // A frame's size is never one of the patterns that repeat a byte.
  const uint32_t rotated = plain < 0x100 ? plain : std::rotr(0x80 | (plain & 0x7f), static_cast<int>(plain >> 7));
  if (is(0xffff0000, 0xe92d0000)) {
    return push_step(bits(word, 0, 16), 4);
  }
  if (is(0xffff0fff, 0xf84d0d04)) { // str with pre-decrement
    return push_step(set_of(make_register(bits(word, 12, 4))), 4);
  }
  if (is(0xffff0fe1, 0xed2d0b00)) { // vpush
    return push_step(((RegisterSet{1} << bits(word, 1, 4)) - 1) << (first_double + bits(word, 12, 4)), 8);
  }
  if (is(0xfb708000, 0xf2400000)) { // movw and movt
    const uint32_t half = (bits(word, 16, 4) << 12) | plain;
    pending.at(destination) = bits(word, 23, 1) != 0 ? pending.at(destination) | (half << 16) : half;
  } else if (is(0xfbef8000, 0xf04f0000)) { // mov
    pending.at(destination) = rotated;
  } else if (is(0xfbef8000, 0xf1ad0000) || is(0xfbff8000, 0xf2ad0000)) { // sub from sp
    return below_sp(destination, bits(word, 25, 1) != 0 ? plain : rotated, pending);
  } else if (is(0xfbef8000, 0xf10d0000) || is(0xfbff8000, 0xf20d0000)) { // add to sp
    return below_sp(destination, 0 - (bits(word, 25, 1) != 0 ? plain : rotated), pending);
  } else if (is(0xffeff0f0, 0xebad0000)) { // sub a register from sp
    return below_sp(destination, pending.at(bits(word, 0, 4)), pending);
  }
  return {};
}

} // namespace

FrameStep read_frame_step(Bytes instruction, PendingSizes& pending) {
  const uint32_t first = instruction.read<uint16_t>(0);
  return instruction.size() == 2 ? narrow_step(first, pending)
                                 : wide_step((first << 16) | instruction.read<uint16_t>(2), pending);
}

} // namespace r2rscope::arm32
