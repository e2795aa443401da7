#pragma once

// Arm builds an address over several instructions. An Effect is one instruction's part in that.

#include "arch/disassembler.h"

#include <cstdint>

namespace r2rscope::arm {

struct Effect {
  enum class Kind : uint8_t {
    /// Whatever it writes is unknown. It may still have a memory operand.
    none,
    /// adrp and adr: the result is the instruction's target.
    page,
    address,
    move,
    /// The result is the first operand plus `amount`.
    add_constant,
    /// movw and movt.
    set_low,
    set_high,
    /// The result is itself plus the program counter.
    add_pc,
    /// The result is a pointer read from the memory operand, or from the instruction's target.
    load_pointer,
    load_literal,
    /// The result is a 32-bit entry of the table at the first operand.
    load_entry,
    add_registers,
    /// Control passes to the first operand.
    transfer,
    /// Control passes to an entry of the table of addresses at the first operand.
    dispatch,
  };

  Kind kind = Kind::none;
  Register result = Register::none;
  Register first = Register::none;
  Register second = Register::none;
  uint32_t amount = 0;
};

/// What an instruction refers to by its distance.
struct Relative {
  TargetUse use = TargetUse::none;
  Rva target{};
  /// The bits that hold the distance, if the text has the target in their place.
  uint32_t mask = 0;
};

/// One instruction's bits and what else decides its form.
struct Word {
  uint32_t bits = 0;
  uint8_t size = 0;
  /// In a Thumb `it` block, 0x10 and the condition.
  uint8_t predicate = 0;
};

} // namespace r2rscope::arm
