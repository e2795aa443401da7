#include "formats/r2r/codec/gc_info.h"

#include <algorithm>
#include <iterator>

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

/// The frame's slots have exact transitions, so only the rest are taken from the safepoints.
void merge_changes_at_calls(const GcInfo& info, std::span<const uint32_t> empty_safepoints,
                            std::vector<GcTransition>& changes) {
  std::vector<uint32_t> shown;
  std::vector<uint32_t> live;
  auto transition = info.transitions.begin();
  const auto show = [&](uint32_t offset, std::span<const uint32_t> slots) {
    for (; transition != info.transitions.end() && transition->offset <= offset; ++transition) {
      changes.push_back(*transition);
    }
    live.clear();
    std::ranges::copy_if(slots, std::back_inserter(live), [&](uint32_t slot) {
      return info.slots[slot].base == GcSlot::Base::reg || info.slots[slot].pushed;
    });
    append_differences(offset, shown, live, changes);
    shown.swap(live);
  };
  auto empty = empty_safepoints.begin();
  for (const Safepoint& safepoint : info.safepoints) {
    for (; empty != empty_safepoints.end() && *empty < safepoint.offset; ++empty) {
      show(*empty, {});
    }
    show(safepoint.offset, info.live_at(safepoint));
  }
  if (empty != empty_safepoints.end()) {
    show(*empty, {});
  }
  changes.insert(changes.end(), transition, info.transitions.end());
}

} // namespace

std::optional<uint32_t> GcInfo::stack_depth_at(uint32_t offset) const {
  const auto is_torn_down = [&](const OffsetRange& epilog) { return offset > epilog.start && offset < epilog.end; };
  if (!knows_stack_depth || offset < prolog_size || std::ranges::any_of(epilogs, is_torn_down)) {
    return std::nullopt;
  }
  const auto after = std::ranges::upper_bound(stack_depths, offset, {}, &StackDepth::offset);
  return after == stack_depths.begin() ? 0 : (after - 1)->bytes;
}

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
  omits_empty_safepoints = knows_stack_depth = false;
  prolog_size = 0;
  stack_depths.clear();
  epilogs.clear();
  no_gc_regions.clear();
}

void liveness_changes(const GcInfo& info, std::vector<GcTransition>& changes,
                      std::span<const uint32_t> empty_safepoints) {
  if (info.safepoints.empty()) {
    changes = info.transitions;
    return;
  }
  changes.clear();
  if (info.omits_empty_safepoints) {
    merge_changes_at_calls(info, empty_safepoints, changes);
    return;
  }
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
