#pragma once

#include "analysis/listing/listing.h"
#include "analysis/listing/places.h"
#include "model/method_body.h"

#include <array>
#include <cstdint>
#include <vector>

namespace r2rscope {

/// Says which variables the operands of each instruction hold. Instructions must be given in order.
class VariableNotes {
public:
  explicit VariableNotes(const Target& target) : target_(target) {}

  void start(const MethodBody& body);
  /// Adds the line that says where the arguments arrive.
  void note_arguments(Listing& listing) const;

  /// Appends entries such as `rbx = this`. `is_joined` says that control can reach the instruction from elsewhere
  /// than the one before it.
  void annotate(Text& out, Separator& separator, const InstructionForm& form, uint32_t offset, bool is_joined);

private:
  /// One register or stack slot of one variable, over one range.
  struct Range {
    uint32_t start = 0;
    uint32_t end = 0;
    uint32_t variable = 0;
    Register reg = Register::none;
    bool on_stack = false;
    bool indirect = false;
    int32_t offset = 0;
  };

  void enter_ranges_up_to(uint32_t offset);
  const Range* stack_range(const InstructionForm& form, uint32_t offset);
  void print(Text& out, Separator& separator, const Range& range, const InstructionForm& form) const;

  const Target& target_;
  const MethodBody* body_ = nullptr;
  /// By start.
  std::vector<Range> ranges_;
  size_t entered_ = 0;
  /// The last range that began in each register, for the registers in `held_`.
  std::array<const Range*, max_registers> latest_{};
  RegisterSet held_ = 0;
  /// By slot, and then by start.
  std::vector<Range> on_stack_;
  RegisterSet stack_bases_ = 0;
  /// What the instruction before may have changed.
  RegisterSet clobbered_ = 0;
};

} // namespace r2rscope
