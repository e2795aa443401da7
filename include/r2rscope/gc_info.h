#pragma once

// Where a method keeps object references, in terms that suit every target.

#include <r2rscope/property.h>
#include <r2rscope/register.h>

#include <cstdint>
#include <optional>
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
  /// Holds `this`, which the runtime needs for a lock or as the generics context. Only x86 says so.
  bool is_this = false;
  /// An argument on its way to a call. From `ambient_sp`, or from the stack pointer as it is at a safepoint.
  bool pushed = false;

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

/// From the instruction at `offset` on, the stack pointer is `bytes` below `ambient_sp`.
struct StackDepth {
  uint32_t offset = 0;
  uint32_t bytes = 0;

  bool operator==(const StackDepth&) const = default;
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

  // The rest is only for a target that pushes its arguments.
  /// Every call is a safepoint, and is listed only if a register or a pushed argument is live. The transitions are
  /// then those of the frame's slots, throughout the method: at any call, those before its return address apply.
  bool omits_empty_safepoints = false;
  /// Otherwise the frame is found through its register, and only pushes of pointers are recorded.
  bool knows_stack_depth = false;
  uint32_t prolog_size = 0;
  std::vector<StackDepth> stack_depths;
  std::vector<OffsetRange> epilogs;
  /// Already left out of the interruptible ranges.
  std::vector<OffsetRange> no_gc_regions;

  std::span<const uint32_t> live_at(const Safepoint& safepoint) const {
    return std::span(live_slots).subspan(safepoint.first_live, safepoint.live_count);
  }
  /// Bytes of arguments on the stack when the instruction at `offset` starts. Unknown in a prolog or an epilog.
  std::optional<uint32_t> stack_depth_at(uint32_t offset) const;
  void clear();
};

} // namespace r2rscope
