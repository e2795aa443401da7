#include "arch/arm64/prolog.h"

#include "arch/arm/bit_field.h"
#include "arch/arm64/arm64.h"
#include "base/readers.h"

namespace r2rscope::arm64 {

FrameStep read_frame_step(Bytes instruction, PendingSizes& pending) {
  const auto word = instruction.read<uint32_t>(0);
  const auto is = [&](uint32_t mask, uint32_t value) { return (word & mask) == value; };
  const auto field = [&](unsigned lowest, unsigned width) { return arm::bits(word, lowest, width); };
  const auto signed_field = [&](unsigned lowest, unsigned width) {
    return static_cast<int32_t>(sign_extend(field(lowest, width), width));
  };
  const auto stored = [&](unsigned lowest) {
    return set_of(make_register(field(lowest, 5) + (field(26, 1) * first_vector)));
  };
  const uint32_t destination = field(0, 5);

  if (is(0x5f800000, 0x52800000)) { // movz and movk
    const auto part = static_cast<uint32_t>(uint64_t{field(5, 16)} << (16 * field(21, 2)));
    pending.at(destination) = part | (field(29, 1) != 0 ? pending.at(destination) : 0);
    return {};
  }
  if (field(5, 5) != raw(sp)) {
    return {};
  }
  if (is(0xff400000, 0xa9000000) || is(0xff400000, 0x6d000000)) { // stp
    const int32_t offset = signed_field(15, 7) * 8;
    const RegisterSet pair = stored(0) | stored(10);
    return field(23, 1) != 0 ? FrameStep{pair, static_cast<uint32_t>(-offset)} : FrameStep{pair, 0, offset};
  }
  if (is(0xfbc00000, 0xf9000000)) { // str
    return {stored(0), 0, static_cast<int32_t>(field(10, 12) * 8)};
  }
  if (is(0xfbe00c00, 0xf8000c00)) { // str with pre-decrement
    return {stored(0), static_cast<uint32_t>(-signed_field(12, 9))};
  }
  if (is(0xbf800000, 0x91000000)) { // add and sub of an immediate
    const int32_t offset = static_cast<int32_t>(field(10, 12) << (12 * field(22, 1))) * (field(30, 1) != 0 ? -1 : 1);
    return destination == raw(sp) ? FrameStep{.bytes = static_cast<uint32_t>(-offset)}
                                  : FrameStep{set_of(make_register(destination)), 0, offset, true};
  }
  return {.bytes = is(0xffe0fc1f, 0xcb20601f) ? pending.at(field(16, 5)) : 0}; // sub sp, sp, register
}

} // namespace r2rscope::arm64
