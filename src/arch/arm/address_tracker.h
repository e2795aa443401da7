#pragma once

// Follows addresses through registers, to give targets to the loads, calls and jumps that use them. A value survives
// a join only if every way in agrees on it, and a place that is reached from a table or by its address knows nothing.

#include "arch/arm/effect.h"

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope::arm {

struct TrackerRules {
  /// The registers that a call may change.
  RegisterSet call_clobbers = 0;
  uint8_t pointer_size = 8;
  uint8_t code_address_bits = 0;
};

class AddressTracker {
public:
  AddressTracker(const AddressMap& addresses, const TrackerRules& rules, bool follows_absolute_addresses)
      : addresses_(addresses), rules_(rules), follows_absolute_addresses_(follows_absolute_addresses) {}

  /// Sets the targets of `instructions`, which are those of `code`, and adds its jump tables. `effects` has one for
  /// each form.
  void track(const Disassembler& code, std::span<const CodeRange> functions, std::span<const Effect> effects,
             std::span<Instruction> instructions, std::vector<JumpTable>& tables);

  /// The instructions whose immediate is a part of an address, by index, perhaps more than once.
  const std::vector<uint32_t>& address_parts() const { return parts_; }

private:
  static constexpr unsigned tracked_registers = 32;

  struct Value {
    enum class Kind : uint8_t { page, address, low_half, number, loaded, table_entry, table_target };

    Kind kind = Kind::address;
    /// An RVA, except in a `low_half` or a `number`. For what was read from memory, where from.
    uint32_t number = 0;
    /// The instruction that made it; for a `table_target`, the RVA that entries count from.
    uint32_t origin = 0;
  };

  struct State {
    uint32_t known = 0;
    std::array<Value, tracked_registers> values;
  };

  struct Switch {
    Rva table{};
    /// Added to each entry.
    uint32_t base = 0;
  };

  void pass();
  void step(uint32_t index, const InstructionForm& form, const Effect& effect);
  const Value* value_in(Register reg) const;
  std::optional<Rva> address_in(Register reg) const;
  std::optional<Value> evaluate(uint32_t index, const Effect& effect);
  Value take_address(uint32_t index, Rva address);
  void resolve_memory_operand(Instruction& instruction, const InstructionForm& form);
  void resolve_transfer(Instruction& instruction, const Effect& effect);
  bool flow_into(size_t index);
  bool forget_at(Rva rva);
  void read_tables(std::vector<JumpTable>& tables);

  const AddressMap& addresses_;
  TrackerRules rules_;
  bool follows_absolute_addresses_;

  const Disassembler* code_ = nullptr;
  std::span<const Effect> effects_;
  std::span<Instruction> instructions_;
  State state_;
  /// For each instruction, 0 or the index in `joins_` of what is known there. Entry 1 knows nothing.
  std::vector<uint32_t> join_of_;
  std::vector<State> joins_;
  bool needs_another_pass_ = false;
  std::vector<Switch> switches_;
  std::vector<uint32_t> resolved_;
  std::vector<uint32_t> parts_;
};

} // namespace r2rscope::arm
