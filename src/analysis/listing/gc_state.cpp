#include "analysis/listing/gc_state.h"

#include "model/references.h"

#include <algorithm>
#include <array>
#include <bit>

namespace r2rscope {
namespace {

/// The slots that the transitions before `end` leave live.
std::vector<uint32_t> replay_transitions(const GcInfo& gc, uint32_t end) {
  std::vector<bool> is_live(gc.slots.size());
  for (const GcTransition& transition : gc.transitions) {
    if (transition.offset < end) {
      is_live[transition.slot] = transition.live;
    }
  }
  std::vector<uint32_t> live;
  for (uint32_t slot = 0; slot < is_live.size(); ++slot) {
    if (is_live[slot]) {
      live.push_back(slot);
    }
  }
  return live;
}

bool follows_collecting_call(const CodeSource& image, const Function& function, Rva rva) {
  const std::unique_ptr<Disassembler> code =
      image.architecture().instructions().make_disassembler(image.addresses(), {});
  code->decode(std::array{CodeRange{function.rva, function.code}});
  const Instruction* here = code->find(rva);
  return here != nullptr && rva != function.rva && image.make_references()->may_collect(*code, *(here - 1));
}

/// Cold code and fragments run in the frame of the body or funclet that they continue.
uint32_t described_frame_size(const MethodBody& body, const Function& function, unsigned pointer_size) {
  const Unwind& unwind = function.kind == FunctionKind::funclet ? function.unwind : body.functions.front().unwind;
  uint32_t size = 0;
  for (const UnwindCode& code : unwind.codes) {
    const bool only_pushes = !code.bytes && !code.stack_offset;
    size += only_pushes ? static_cast<uint32_t>(std::popcount(code.registers)) * pointer_size : code.bytes.value_or(0);
  }
  return size;
}

} // namespace

std::optional<GcState> gc_state_at(const CodeSource& image, const MethodBody& body, Rva rva) {
  const auto function =
      std::ranges::find_if(body.functions, [&](const Function& each) { return rva - each.rva < each.code.size(); });
  if (function == body.functions.end()) {
    return std::nullopt;
  }
  const GcInfo& gc = body.gc;
  const ArchitectureTraits& traits = image.architecture().traits();
  GcState state{function->offset + (rva - function->rva)};
  // Where arguments are pushed, the GC header describes the frame, and there are no unwind codes.
  if (!traits.pushes_arguments) {
    state.frame_size = described_frame_size(body, *function, traits.pointer_size);
  }

  if (const auto listed = std::ranges::find(gc.safepoints, state.offset, &Safepoint::offset);
      listed != gc.safepoints.end()) {
    state.kind = GcState::Kind::safepoint;
    state.live.assign(gc.live_at(*listed).begin(), gc.live_at(*listed).end());
  } else if (std::ranges::any_of(gc.interruptible,
                                 [&](const OffsetRange& range) { return range.contains(state.offset); })) {
    state.kind = GcState::Kind::interruptible;
    state.live = replay_transitions(gc, state.offset + 1);
  } else if (gc.omits_empty_safepoints && follows_collecting_call(image, *function, rva)) {
    state.kind = GcState::Kind::safepoint;
    state.live = replay_transitions(gc, state.offset);
  }
  for (uint32_t slot = 0; state.kind != GcState::Kind::unsafe && slot < gc.slots.size(); ++slot) {
    if (gc.slots[slot].untracked) {
      state.live.push_back(slot);
    }
  }
  return state;
}

} // namespace r2rscope
