#pragma once

#include <cstdint>

namespace r2rscope {

/// A target's integer registers in hardware order, which is also how GC info numbers them, and then its
/// floating-point ones. There are at most 64.
enum class Register : uint8_t {
  /// Debug info's name for the stack pointer as it stands after the prolog, whatever is pushed later.
  ambient_sp = 0xfe,
  none = 0xff,
};

constexpr unsigned max_registers = 64;

constexpr unsigned raw(Register reg) { return static_cast<uint8_t>(reg); }
/// `none` if the number is too large for a register.
constexpr Register make_register(uint32_t number) {
  return number < max_registers ? static_cast<Register>(number) : Register::none;
}

/// A bit for each register.
using RegisterSet = uint64_t;

constexpr RegisterSet set_of(Register reg) { return raw(reg) < max_registers ? RegisterSet{1} << raw(reg) : 0; }

} // namespace r2rscope
