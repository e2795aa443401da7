#pragma once

// What ELF, DWARF and perf maps call a processor and its registers, and its code's frames as DWARF rules.

#include "arch/disassembler.h"
#include "base/address_map.h"
#include "base/interface.h"
#include "formats/dwarf/frames.h"

#include <r2rscope/register.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace r2rscope {

struct Target;
class FrameBuilder;

/// The numbers of the processor's ELF supplement.
struct ElfMachine {
  uint16_t number = 0;
  uint32_t flags = 0;
  /// Relocations hold their addends, and do not leave them in the bytes that they apply to.
  bool has_addends = true;
  uint32_t absolute32 = 0;
  uint32_t absolute64 = 0;
  uint32_t relative32 = 0;
  /// The symbol that tells disassemblers which instruction set follows, where there is one.
  std::string_view code_mapping_symbol;
};

struct NativeTraits {
  ElfMachine elf;
  /// The runtime's PerfMapArchitectureToken.
  uint32_t perf_map_token = 0;
  /// A DWARF number.
  uint32_t return_address = 0;
  /// What a call puts on the stack.
  uint8_t return_address_size = 0;
  dwarf::FrameFactors factors;
};

/// One runtime function.
struct FrameSource {
  const AddressMap& addresses;
  const Target& target;
  CodeRange code;
  Rva unwind{};
  /// The record of its method's first function, and its own offset in that method.
  Rva method_unwind{};
  uint32_t offset = 0;
  bool is_funclet = false;
};

/// A frame as its prolog leaves it. Depths count bytes down from the canonical frame address (CFA), which is the stack
/// pointer before the call.
struct BodyFrame {
  int64_t depth = 0;
  std::optional<int64_t> frame_pointer_depth;
};

class NativeAbi : public Interface {
public:
  explicit NativeAbi(const NativeTraits& traits) : traits_(traits) {}

  const NativeTraits& traits() const { return traits_; }

  /// `reg` must be one of the target's.
  virtual uint32_t dwarf_register(Register reg) const = 0;
  /// Gives the rules for every instruction of a function.
  virtual void describe_frame(const FrameSource& function, FrameBuilder& frame) const = 0;
  /// Gives the rules that hold after one instruction of a thunk, which has no unwind record.
  virtual void step_thunk(Bytes instruction, FrameBuilder& frame) const = 0;
  /// Where a stack argument is, from the CFA, given the offset that debug info has for it during the prolog.
  virtual std::optional<int64_t> entry_argument(int32_t stored, const BodyFrame& frame) const;

private:
  NativeTraits traits_;
};

/// Turns what happens to a frame into as few DWARF rules as will do.
class FrameBuilder {
public:
  FrameBuilder(const NativeAbi& abi, Register stack_pointer);

  /// The rules at any function's first instruction.
  dwarf::FrameProgram common_rules() const;
  const dwarf::FrameProgram& rules() const { return program_; }

  void start(uint32_t code_size);
  /// What follows holds from this offset on. Whatever would only hold past the function's end is left out.
  void at(uint32_t offset) { offset_ = offset; }

  int64_t depth() const { return state_.depth; }
  /// The stack pointer has moved.
  void set_depth(int64_t depth);
  /// From here the CFA is found from `reg`, which points this deep.
  void set_frame_pointer(Register reg, int64_t depth);
  void push(Register reg, uint32_t size);
  void pop(Register reg, uint32_t size);
  void saved(Register reg, int64_t depth);
  /// At an address that does not count from the CFA.
  void saved(Register reg, const dwarf::Expression& address);
  /// It holds the caller's value again, and so is no longer the frame pointer.
  void restored(Register reg);
  /// The caller's values of those that were not saved cannot be known.
  void lost(RegisterSet registers);
  void toggle_signed_return_address();
  RegisterSet saved_registers() const { return state_.saved; }

  /// Keeps the present state as that of the body.
  void end_prolog() { body_ = state_; }
  BodyFrame body() const;

  /// The rules between these two hold for one path out of the function, which ends at `end`.
  void begin_exit(uint32_t start, uint32_t end);
  void end_exit();

private:
  struct State {
    int64_t depth = 0;
    Register frame_pointer = Register::none;
    int64_t frame_pointer_depth = 0;
    RegisterSet saved = 0;
  };

  /// Moves the program to the present offset; false if that is past the code.
  bool advance();

  const NativeAbi& abi_;
  Register stack_pointer_;
  dwarf::FrameProgram program_;
  uint32_t size_ = 0;
  uint32_t offset_ = 0;
  uint32_t exit_end_ = 0;
  State state_;
  State body_;
  State before_exit_;
};

} // namespace r2rscope
