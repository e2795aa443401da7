#pragma once

// What an instruction does with numbers and pointers, in the same terms for every target.

#include "arch/disassembler.h"

#include <array>
#include <cstdint>

namespace r2rscope {

/// `base + index * scale + offset`. Either register can be absent.
struct Sum {
  Register base = Register::none;
  Register index = Register::none;
  int32_t offset = 0;
  uint32_t scale = 1;
};

struct Operation {
  enum class Kind : uint8_t {
    /// Whatever it writes is unknown. It may still have a memory operand.
    other,
    /// The first register becomes the sum.
    sum,
    /// The same, with the index multiplied by the second register.
    product,
    /// The first register becomes the sum's base or its index.
    select,
    /// The first register becomes a constant that is large enough to be an address in a process.
    absolute,
    /// These move the first register, or both, from and to memory.
    load,
    store,
    /// Of the two registers, or of the first with memory.
    compare,
    branch_if_equal,
    branch_if_unequal,
    /// Control passes to the first register, or to what memory holds.
    transfer,
    /// Thumb's `it`: as many of the next instructions as the sum's offset may not happen.
    condition,
  };

  /// With those that its text does not show. What a callee writes is not among them.
  RegisterSet writes = 0;
  /// The address, if it has a memory operand.
  Sum sum;
  std::array<Register, 2> registers{Register::none, Register::none};
  Kind kind = Kind::other;
  /// Bytes that it reads from or writes to memory.
  uint8_t size = 0;
  /// Its result is too small for a pointer.
  bool is_narrow = false;
  bool writes_memory = false;
  /// It reads only to fault if the address is null.
  bool is_probe = false;
  /// What is added to the base after the access.
  int16_t step = 0;
};

} // namespace r2rscope
