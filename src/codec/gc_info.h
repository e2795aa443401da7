#pragma once

// Where a method keeps object references, in terms that suit every target.

#include "base/property.h"
#include "codec/register.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

struct GcSlot {
  /// The first three have the values that the format stores.
  enum class Base : uint8_t { caller_sp, sp, frame, reg };

  Base base = Base::reg;
  /// The register that is the slot, or that `offset` counts from. None for the caller's stack pointer.
  Register reg = Register::none;
  int32_t offset = 0;
  /// Points into an object, or outside the heap: a byref.
  bool interior = false;
  bool pinned = false;
  /// Live throughout the method's body.
  bool untracked = false;

  bool operator==(const GcSlot&) const = default;
};

struct OffsetRange {
  uint32_t start = 0;
  uint32_t end = 0;

  bool contains(uint32_t offset) const { return offset >= start && offset < end; }
  bool operator==(const OffsetRange&) const = default;
};

struct Safepoint {
  /// A call's return address, in every version.
  uint32_t offset = 0;
  /// Its part of GcInfo::live_slots.
  uint32_t first_live = 0;
  uint32_t live_count = 0;

  bool operator==(const Safepoint&) const = default;
};

/// A slot is live, or dead, from the instruction at `offset` on.
struct GcTransition {
  uint32_t offset = 0;
  uint32_t slot = 0;
  bool live = false;

  bool operator==(const GcTransition&) const = default;
};

struct GcInfo {
  /// Of the body and all funclets.
  uint32_t code_length = 0;
  Register frame_register = Register::none;
  /// The rest of the header, which differs by target.
  std::vector<Property> header;
  std::vector<GcSlot> slots;
  std::vector<Safepoint> safepoints;
  /// Indices of tracked slots, ascending within each safepoint.
  std::vector<uint32_t> live_slots;
  std::vector<OffsetRange> interruptible;
  /// Of tracked slots within the interruptible ranges, by offset and then slot.
  std::vector<GcTransition> transitions;
  /// Bytes in the blob.
  size_t size = 0;

  std::span<const uint32_t> live_at(const Safepoint& safepoint) const {
    return std::span(live_slots).subspan(safepoint.first_live, safepoint.live_count);
  }
  void clear();
};

/// Every change to the set of live tracked slots, by offset. Between safepoints the format says nothing, so there a
/// change is placed on the first safepoint that shows it.
void liveness_changes(const GcInfo& info, std::vector<GcTransition>& changes);

} // namespace r2rscope
