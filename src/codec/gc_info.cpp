#include "codec/gc_info.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// Both sets are ascending.
void append_differences(uint32_t offset, std::span<const uint32_t> before, std::span<const uint32_t> after,
                        std::vector<GcTransition>& changes) {
  auto old_slot = before.begin();
  auto new_slot = after.begin();
  while (old_slot != before.end() || new_slot != after.end()) {
    if (new_slot == after.end() || (old_slot != before.end() && *old_slot < *new_slot)) {
      changes.push_back({offset, *old_slot++, false});
    } else if (old_slot == before.end() || *new_slot < *old_slot) {
      changes.push_back({offset, *new_slot++, true});
    } else {
      ++old_slot;
      ++new_slot;
    }
  }
}

} // namespace

void GcInfo::clear() {
  code_length = 0;
  frame_register = Register::none;
  header.clear();
  slots.clear();
  safepoints.clear();
  live_slots.clear();
  interruptible.clear();
  transitions.clear();
  size = 0;
}

void liveness_changes(const GcInfo& info, std::vector<GcTransition>& changes) {
  if (info.safepoints.empty()) {
    changes = info.transitions;
    return;
  }
  changes.clear();
  // A method can have both forms. Its transitions then continue from each other, not from a safepoint between them.
  std::vector<uint32_t> in_ranges;
  std::vector<uint32_t> previous;
  std::span<const uint32_t> shown;
  auto transition = info.transitions.begin();
  const auto pass_transitions_before = [&](uint64_t limit) {
    while (transition != info.transitions.end() && transition->offset < limit) {
      const uint32_t offset = transition->offset;
      previous = std::vector(shown.begin(), shown.end());
      for (; transition != info.transitions.end() && transition->offset == offset; ++transition) {
        std::erase(in_ranges, transition->slot);
        if (transition->live) {
          in_ranges.insert(std::ranges::lower_bound(in_ranges, transition->slot), transition->slot);
        }
      }
      append_differences(offset, previous, in_ranges, changes);
      shown = in_ranges;
    }
  };
  for (const Safepoint& safepoint : info.safepoints) {
    pass_transitions_before(safepoint.offset);
    append_differences(safepoint.offset, shown, info.live_at(safepoint), changes);
    shown = info.live_at(safepoint);
  }
  pass_transitions_before(UINT64_MAX);
}

} // namespace r2rscope
