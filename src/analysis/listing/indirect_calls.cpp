#include "analysis/listing/indirect_calls.h"

#include <bit>

namespace r2rscope {

std::optional<Rva> source_of_indirect_call(const Disassembler& code, const Instruction& call, const Labels& joins) {
  // Arguments are set up in between.
  constexpr ptrdiff_t reach = 32;
  const InstructionForm& form = code.form(call);
  const bool through_memory = form.memory_base != Register::none;
  if (!std::has_single_bit(form.reads) || form.memory_offset != 0 || (form.data_size != 0 && !through_memory)) {
    return std::nullopt;
  }
  for (const Instruction* at = &call; at != code.instructions().data() && &call - at < reach;) {
    const InstructionForm& earlier = code.form(*--at);
    if (earlier.flow != Flow::next) {
      break;
    }
    if ((earlier.writes & form.reads) == 0) {
      continue;
    }
    const bool gives_callee = at->use == TargetUse::memory || (at->use == TargetUse::address && through_memory);
    const bool is_only_path = !joins.any_within(at->rva + 1, call.rva);
    return gives_callee && earlier.reads == 0 && is_only_path ? std::optional(at->target) : std::nullopt;
  }
  return std::nullopt;
}

} // namespace r2rscope
