#include "analysis/verify/code_checks.h"

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

void check_instructions(const MethodCode& method, Findings& findings) {
  bool all_decoded = true;
  for (const Instruction& instruction : method.code().instructions()) {
    if (method.code().form(instruction).flow == Flow::undecoded && std::exchange(all_decoded, false)) {
      findings.add(Check::code_undecoded, instruction.rva,
                   "the bytes here are no instruction that r2rscope knows, so it is not checked");
    }
    if (const std::optional<uint32_t> offset =
            instruction.use == TargetUse::code ? method.offset_of(instruction.target) : std::nullopt;
        offset && !method.is_boundary(*offset)) {
      findings.add(Check::branch_off_instruction, instruction.rva, "this branches to ", instruction.target,
                   ", which is inside an instruction");
    }
  }
}

void check_boundaries(const MethodCode& method, Findings& findings) {
  const MethodBody& body = method.body();
  const auto require = [&](Check check, std::string_view what, std::initializer_list<uint32_t> offsets) {
    for (const uint32_t offset : offsets) {
      if (!method.is_boundary(offset)) {
        findings.add(check, method.address_of(offset), what, " has the offset ", Hex{offset}, ", which is ",
                     offset > body.size ? "past the method's end" : "inside an instruction");
      }
    }
  };
  for (const Bound& bound : body.debug.bounds) {
    require(Check::bound_off_instruction, "a bound", {bound.native});
  }
  for (const Variable& variable : body.debug.variables) {
    // A length of one byte marks a point: a call's result, or an argument that is dead from the start.
    require(Check::range_off_instruction, "a variable's range",
            {variable.start, variable.end == variable.start + 1 ? variable.start : variable.end});
  }
  for (const OffsetRange& range : body.gc.interruptible) {
    // Where the GC info lists epilogs, a range takes in the first byte of one, since the frame is then still whole.
    const bool meets_epilog = std::ranges::count(body.gc.epilogs, range.end - 1, &OffsetRange::start) > 0;
    require(Check::range_off_instruction, "an interruptible range", {range.start, range.end - (meets_epilog ? 1 : 0)});
  }
  for (const GcTransition& transition : body.gc.transitions) {
    require(Check::range_off_instruction, "a GC slot's lifetime", {transition.offset});
  }
  for (const ExceptionClause& clause : body.clauses) {
    require(Check::region_off_instruction, "an exception clause",
            {clause.try_start, clause.try_end, clause.handler_start, clause.handler_end,
             clause.has(ExceptionClause::filter) ? clause.type_or_filter : 0});
  }
}

/// The Arm JITs of .NET 7 and 8 record a safepoint after the jump that ends an epilog, though nothing returns there.
bool follows_tail_call(const MethodBody& body, const InstructionForm& jump, uint32_t offset) {
  // So does .NET 8's JIT on x64, whose unwind info has no epilogs.
  if (const auto name = std::ranges::lower_bound(body.target_names, offset - jump.size, {}, &TargetName::native);
      name != body.target_names.end() && name->native == offset - jump.size) {
    return jump.flow == Flow::jump;
  }
  const std::vector<Epilog>& epilogs = body.functions.front().unwind.epilogs;
  const auto found = std::ranges::lower_bound(epilogs, offset - jump.size, {},
                                              [](const Epilog& epilog) { return epilog.start + epilog.size; });
  return jump.flow == Flow::jump && found != epilogs.end() && found->start + found->size <= offset;
}

void check_safepoints(const MethodCode& method, const GcFormat& format, Findings& findings) {
  for (const Safepoint& safepoint : method.body().gc.safepoints) {
    const Instruction* before = method.ending_at(safepoint.offset);
    const InstructionForm form = before != nullptr ? method.code().form(*before) : InstructionForm{};
    if (form.flow == Flow::call) {
      continue;
    }
    if (!format.exact_safepoints && follows_tail_call(method.body(), form, safepoint.offset)) {
      findings.add(Check::safepoint_after_tail_call, method.address_of(safepoint.offset),
                   "a safepoint follows a tail call, where nothing returns");
    } else {
      findings.add(Check::safepoint_without_call, method.address_of(safepoint.offset), "the safepoint at offset ",
                   Hex{safepoint.offset}, " does not follow a call");
    }
  }
}

} // namespace

void check_code(const MethodCode& method, const Target& target, Findings& findings) {
  check_instructions(method, findings);
  check_boundaries(method, findings);
  check_safepoints(method, target.features.gc, findings);
}

} // namespace r2rscope
