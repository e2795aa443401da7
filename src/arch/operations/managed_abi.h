#pragma once

// What following the values in managed code needs to know of a target.

#include "arch/architecture.h"
#include "arch/operations/operation.h"

#include <array>
#include <cstdint>
#include <span>

namespace r2rscope {

/// Which registers managed calls use.
struct CallRegisters {
  /// The first three that are for integers.
  std::array<Register, 3> arguments{Register::none, Register::none, Register::none};
  /// The second is `none` unless structs of two words are passed and returned in registers.
  std::array<Register, 2> results{Register::none, Register::none};
  RegisterSet clobbered = 0;
  /// Where a write barrier is to store.
  Register barrier_destination = Register::none;
  /// The barrier that copies a field moves both of its addresses on.
  RegisterSet moved_by_copying_barrier = 0;
  /// Where an interface call passes its cell.
  Register dispatch_cell = Register::none;
};

struct ManagedAbi {
  /// `bytes` are exactly one instruction, and `form` is its own. Null for a target that lacks it.
  Operation (*read_operation)(std::span<const uint8_t> bytes, const InstructionForm& form) = nullptr;
  CallRegisters calls;
  /// Of a field, however large a vector it is.
  uint32_t largest_alignment = 64;
  /// Fields of 8 bytes are aligned in memory although pointers are smaller, and so objects that hold one are too.
  bool aligns_wide_fields = false;

  static ManagedAbi of(const Target& target);
};

} // namespace r2rscope
