#pragma once

// What one instruction does to what is known, and what that says of the instruction.

#include "analysis/values/access.h"
#include "analysis/values/cell_meanings.h"
#include "analysis/values/code_blocks.h"
#include "analysis/values/declared_variables.h"
#include "analysis/values/machine_state.h"
#include "analysis/values/purpose.h"

#include <optional>
#include <vector>

namespace r2rscope {

/// What was found out about one instruction.
struct InstructionFacts {
  /// What it allocates, or compares a type with.
  const Type* type = nullptr;
  /// Of a call: the cell that names its method, where the instruction does not refer to that itself.
  Rva cell{};
  Purpose purpose = Purpose::none;
  /// How many of the instruction's accesses it is about.
  uint8_t accesses = 0;
  /// The register that counts the elements, where the first access starts with one.
  Register index = Register::none;
};

/// Not shared between threads.
class Interpreter {
public:
  /// An object whose type was compared with a certain one.
  struct Guard {
    Register object = Register::none;
    const Type* type = nullptr;
    uint32_t comparison = 0;
  };

  Interpreter(const CodeSource& source, References& references, TypeLoader& types);

  /// `code` holds the body's instructions. All three must last until the next call.
  void start(const MethodBody& body, const Disassembler& code, const DeclaredVariables& variables);
  void start_block(const CodeBlock& block);
  /// `offset` counts from the method's start.
  void step(uint32_t index, uint32_t offset) {
    // Half of all instructions only write what is unknown.
    const Form& form = forms_[instructions_[index].form];
    if (form.is_plain && instructions_[index].use <= TargetUse::code && conditional_count_ == 0) {
      state_.forget(form.operation.writes);
      has_moved_stack_ =
          (form.operation.writes & set_of(traits_.stack_pointer)) != 0 ? offset >= prolog_size_ : has_moved_stack_;
    } else {
      interpret(index, offset);
    }
  }

  /// Debug info says that the register holds a variable now.
  void declare(const DeclaredVariables::InRegister& variable);

  MachineState& state() { return state_; }
  const Operation& operation(uint32_t index) const { return forms_[instructions_[index].form].operation; }
  /// Of the comparison just before an instruction.
  Guard guard_before(uint32_t index) const { return guard_.comparison + 1 == index ? guard_ : Guard{}; }
  bool is_lookup(Rva target) { return cells_.of(target, false).is_lookup; }
  /// The block has called the helper that throws for an index out of range.
  bool has_failed_range() const { return has_failed_range_; }

  std::span<InstructionFacts> facts() { return facts_; }
  std::span<const InstructionFacts> facts() const { return facts_; }
  /// An instruction has two, from twice its index on.
  const FieldAccess& access(uint32_t index) const { return accesses_[index]; }

private:
  struct Form {
    Operation operation;
    bool is_read = false;
    /// Nothing that is known has any bearing on it.
    bool is_plain = false;
  };

  struct FrameRanges {
    /// Each start, with a size.
    std::vector<std::pair<Holder, int64_t>> ranges;

    void sort();
    bool contains(const Holder& slot) const;
  };

  void interpret(uint32_t index, uint32_t offset);
  void read_operations(const MethodBody& body);

  bool is_frame(Register reg) const { return (set_of(reg) & frame_registers_) != 0; }
  std::optional<Holder> slot_of(const Sum& sum) const;
  Value evaluate(const Sum& sum) const;
  Value address_of(const Operation& operation) const;
  Value compute(const Operation& operation);
  const FieldAccess& touch(const Operation& operation, const Value& address, uint32_t size, uint32_t half);
  Value load(const Operation& operation, uint32_t size, uint32_t half);
  Value load_slot(const Operation& operation, Holder slot, uint32_t size, uint32_t half);
  static Value contents_of(const FieldAccess& access, uint32_t index);
  void store(const Operation& operation);
  void compare(const Operation& operation);
  void note_null_check(const Operation& operation);
  void finish(const Operation& operation, const std::array<Value, 2>& results);
  void forget_shared_slots();
  bool says_more(const Value& known, Origin declared) const;

  // In calls.cpp.
  void transfer(const Operation& operation);
  void call_value(const Value& callee, const Operation& operation);
  void call(const CellMeaning& meaning, Rva cell);
  void call_barrier(bool copies);
  Value result_for_type(const CellMeaning& meaning);
  Value allocate(const CellMeaning& meaning, const Type& type);
  Value cast(const Value& object, const Type& type);
  void give_result(const Type* type);
  const CellMeaning* stored_meaning() const;

  TypeLoader& types_;
  const CallRegisters& calls_;
  const ArchitectureTraits& traits_;
  CellMeanings cells_;
  /// As the disassembler numbers them. Each is read once, and is then that of many instructions.
  std::vector<Form> forms_;
  uint32_t generation_ = 0;

  // Of the method in hand.
  const MethodBody* body_ = nullptr;
  const Disassembler* code_ = nullptr;
  const DeclaredVariables* variables_ = nullptr;
  std::span<const Instruction> instructions_;
  RegisterSet frame_registers_ = 0;
  uint32_t prolog_size_ = 0;
  /// Whatever has its address can change it.
  FrameRanges exposed_;
  /// A handler can run between any two instructions.
  FrameRanges written_by_handlers_;
  std::vector<InstructionFacts> facts_;
  /// After those of the instructions come two for each variable, for the words of a struct in registers.
  std::vector<FieldAccess> accesses_;

  // Of the block and the instruction in hand.
  MachineState state_;
  Guard guard_;
  uint32_t first_ = 0;
  uint32_t index_ = 0;
  uint32_t offset_ = 0;
  uint32_t conditional_count_ = 0;
  bool has_failed_range_ = false;
  bool has_moved_stack_ = false;
};

} // namespace r2rscope
