#pragma once

// Where variables, references and saved registers are kept, in a listing's notation: `rbx`, `[rbp-0x10]`.

#include "arch/architecture.h"
#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/gc_info.h"

namespace r2rscope {

/// A variable's location, with its register numbers resolved. An operand that its kind lacks is `none`.
struct Place {
  Register reg = Register::none;
  Register second_reg = Register::none;
  Register base = Register::none;
  int32_t offset = 0;
  /// The place holds the variable's address.
  bool indirect = false;

  static Place of(const Location& location, const Target& target);
};

void print_place(Text& out, const Place& place, const Architecture& architecture);
void print_stack_slot(Text& out, Register base, int32_t offset, const Architecture& architecture);
void print_gc_slot(Text& out, const GcSlot& slot, const Architecture& architecture);
/// Separated by spaces.
void print_registers(Text& out, RegisterSet registers, const Architecture& architecture);
/// The operation and its operands: `UWOP_PUSH_NONVOL rbx`.
void print_unwind_code(Text& out, const UnwindCode& code, const Architecture& architecture);

} // namespace r2rscope
