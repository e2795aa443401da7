#pragma once

// Follows references, byrefs and what cells hold through a method's code, until what is known at each block holds for
// every path there. It starts from the types of arguments, locals and results, and knows no target but by operations.

#include "analysis/values/interpreter.h"

#include <span>
#include <vector>

namespace r2rscope {

/// Not shared between threads.
class ValueFlow {
public:
  ValueFlow(const CodeSource& source, References& references);

  /// The body has its debug and GC info, and `code` its instructions. Throws if the method is past the limits, or its
  /// types are damaged. The results last until the next call.
  void follow(const MethodBody& body, const Disassembler& code);

  /// One for each instruction.
  std::span<const InstructionFacts> facts() const { return interpreter_.facts(); }
  /// As an Origin has it. An instruction's start at twice its index.
  const FieldAccess& access(uint32_t index) const { return interpreter_.access(index); }
  const DeclaredVariables& variables() const { return variables_; }
  Costs costs() const;
  /// Whether a cell of the method is a look-up in a generic dictionary.
  bool is_lookup(Rva target) { return interpreter_.is_lookup(target); }

private:
  /// What holds on entry to a block.
  struct Entry {
    /// Its part of `saved_`.
    uint32_t first = 0;
    uint32_t count = 0;
    bool is_reached = false;
    bool is_waiting = false;
    bool fails_range = false;
  };

  /// From an offset on, a register holds one of the declared variables.
  struct Declaration {
    uint32_t offset = 0;
    uint32_t variable = 0;
  };

  void find_declarations();
  void settle();
  void run(uint32_t number);
  void leave(const CodeBlock& block, uint32_t number);
  void flow_into(uint32_t number);
  void mark_bounds_checks();
  void count_work(size_t amount);

  TypeLoader types_;
  DeclaredVariables variables_;
  Interpreter interpreter_;
  CodeBlocks blocks_;

  // Of the method in hand.
  const Disassembler* code_ = nullptr;
  std::vector<Entry> entries_;
  std::vector<HeldValue> saved_;
  /// By offset.
  std::vector<Declaration> declarations_;
  bool trusts_only_writes_ = false;
  uint32_t running_ = 0;
  uint32_t waiting_count_ = 0;
  /// The first block that a jump back has left waiting.
  uint32_t first_waiting_ = CodeBlock::none;
  size_t work_left_ = 0;
};

} // namespace r2rscope
