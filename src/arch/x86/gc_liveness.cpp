#include "arch/x86/gc_liveness.h"

#include "arch/x86/gc_codes.h"
#include "base/limits.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope::x86 {
namespace {

/// A tracked slot as one number, which sorts registers first, then the frame, then pushed arguments.
using SlotKey = uint64_t;

SlotKey key_of(const GcSlot& slot) {
  const bool in_register = slot.base == GcSlot::Base::reg;
  const auto bit = [](bool value, unsigned position) { return SlotKey{value ? 1U : 0U} << position; };
  return bit(slot.pushed, 45) | bit(!in_register, 44) | SlotKey{raw(slot.reg)} << 36 |
         SlotKey{static_cast<uint32_t>(slot.offset)} << 4 | bit(slot.is_this, 2) | bit(slot.pinned, 1) |
         bit(slot.interior, 0);
}

GcSlot::Base base_of(Register reg) { return reg == ebp ? GcSlot::Base::frame : GcSlot::Base::sp; }

GcSlot slot_of(SlotKey key) {
  const auto bit = [&](unsigned position) { return ((key >> position) & 1) != 0; };
  const auto reg = static_cast<Register>(static_cast<uint8_t>(key >> 36));
  return {.base = bit(44) ? base_of(reg) : GcSlot::Base::reg,
          .reg = reg,
          .offset = static_cast<int32_t>(key >> 4),
          .interior = bit(0),
          .pinned = bit(1),
          .is_this = bit(2),
          .pushed = bit(45)};
}

struct Edge {
  uint32_t offset = 0;
  bool live = false;
  SlotKey slot = 0;
};

/// Kept by each thread, since most methods are so small that allocating would cost more than the work.
struct TraceBuffers {
  std::vector<Edge> edges;
  /// What the calls list, in the order of the safepoints.
  std::vector<SlotKey> at_calls;
  std::vector<SlotKey> keys;
  /// Pointers on the stack, the top last.
  std::vector<GcSlot> pushed;
  std::vector<int32_t> open_lifetimes;
  std::vector<uint32_t> live;
  std::vector<OffsetRange> gaps;
};

class Tracer {
public:
  Tracer(const GcTables& tables, bool has_funclets, Bytes blob, GcInfo& info, TraceBuffers& buffers)
      : tables_(tables), header_(tables.header), has_funclets_(has_funclets), blob_(blob), info_(info), work_(buffers) {
  }

  void trace() {
    const bool interruptible = header_.has(GcHeader::interruptible);
    work_.edges.clear();
    work_.at_calls.clear();
    work_.pushed.clear();
    info_.code_length = tables_.code_length;
    info_.frame_register = header_.has(GcHeader::ebp_frame | GcHeader::double_aligned) ? ebp : Register::none;
    info_.prolog_size = header_.prolog_size;
    info_.omits_empty_safepoints = !interruptible;
    info_.knows_stack_depth = !header_.has(GcHeader::ebp_frame) || (interruptible && has_funclets_);
    info_.no_gc_regions = tables_.no_gc_regions;
    for (const uint32_t start : tables_.epilogs) {
      info_.epilogs.push_back({start, start + header_.epilog_size});
    }
    if (interruptible) {
      find_interruptible_ranges();
    }
    add_lifetimes();
    for (const PointerEvent& event : tables_.events) {
      follow(event);
    }
    number_slots();
    add_transitions();
    fill_safepoints();
    add_untracked();
  }

private:
  using Kind = PointerEvent::Kind;

  /// So that a depth in bytes is a valid offset.
  static constexpr uint64_t most_pushed_words = INT32_MAX / word_size;

  void find_interruptible_ranges() {
    std::vector<OffsetRange>& gaps = work_.gaps;
    gaps = tables_.no_gc_regions;
    for (const OffsetRange& epilog : info_.epilogs) {
      // The frame is whole until the epilog's first instruction has run.
      gaps.push_back({epilog.start + 1, epilog.end});
    }
    std::erase_if(gaps, [](const OffsetRange& gap) { return gap.start >= gap.end; });
    gaps.push_back({tables_.code_length, tables_.code_length});
    std::ranges::sort(gaps, {}, &OffsetRange::start);
    uint32_t start = header_.prolog_size;
    for (const OffsetRange& gap : gaps) {
      if (start < gap.start) {
        info_.interruptible.push_back({start, gap.start});
      }
      start = std::max(start, gap.end);
    }
  }

  GcSlot frame_slot(const FrameSlot& slot) const {
    const Register reg = header_.has(GcHeader::ebp_frame) ? ebp : Register::ambient_sp;
    return {.base = base_of(reg), .reg = reg, .offset = slot.offset, .interior = slot.interior, .pinned = slot.pinned};
  }

  void add_untracked() {
    // A double-aligned frame has a gap above its locals. Its arguments are stored as if it had none, nor a saved ebp.
    const int64_t below_ebp =
        (int64_t{header_.frame_words} + std::popcount(header_.flags & 0xf) - 1) * int64_t{word_size};
    for (const FrameSlot& stored : tables_.untracked) {
      GcSlot& slot = info_.slots.emplace_back(frame_slot(stored));
      slot.untracked = true;
      if (header_.has(GcHeader::double_aligned) && slot.offset >= below_ebp) {
        slot.base = GcSlot::Base::frame;
        slot.reg = ebp;
        slot.offset = static_cast<int32_t>(slot.offset - below_ebp);
      }
    }
  }

  void add_edge(uint32_t offset, const GcSlot& slot, bool live) { work_.edges.push_back({offset, live, key_of(slot)}); }

  void add_lifetimes() {
    for (const auto& [stored, range] : tables_.lifetimes) {
      GcSlot slot = frame_slot(stored);
      slot.is_this = !has_funclets_ && std::exchange(slot.pinned, false);
      add_edge(range.start, slot, true);
      add_edge(range.end, slot, false);
    }
  }

  void follow(const PointerEvent& event) {
    if (event.kind != Kind::this_register && !header_.has(GcHeader::ebp_frame)) {
      drop_safepoint_at(event.offset);
    }
    switch (event.kind) {
    case Kind::register_live:
    case Kind::register_dead: change_register(event); break;
    case Kind::push_pointer: push_pointer(event); break;
    case Kind::kill: kill_pointers(event.offset, event.count); break;
    case Kind::push: set_depth(event.offset, depth_ + event.count); break;
    case Kind::pop: pop(event); break;
    case Kind::call: add_safepoint(event); break;
    case Kind::this_register: this_register_ = event.reg; break;
    }
  }

  void change_register(const PointerEvent& event) {
    GcSlot& held = registers_.at(raw(event.reg));
    if (held.reg != Register::none) {
      add_edge(event.offset, held, false);
    }
    if (event.kind == Kind::register_dead) {
      held = {};
      return;
    }
    held = {.reg = event.reg, .interior = event.interior || held.interior, .is_this = event.is_this || held.is_this};
    add_edge(event.offset, held, true);
  }

  /// Pointers above the new top die.
  void set_depth(uint32_t offset, uint64_t words) {
    if (words > most_pushed_words) {
      blob_.fail(0, "pushes more than the stack can hold, at offset ", Hex{offset});
    }
    const auto bytes = static_cast<uint32_t>(words * word_size);
    while (!work_.pushed.empty() && work_.pushed.back().offset < -static_cast<int32_t>(bytes)) {
      kill_pointers(offset, 1);
    }
    if (std::exchange(depth_, words) == words || !info_.knows_stack_depth) {
      return;
    }
    if (!info_.stack_depths.empty() && info_.stack_depths.back().offset == offset) {
      info_.stack_depths.pop_back();
    }
    info_.stack_depths.push_back({offset, bytes});
  }

  void push_pointer(const PointerEvent& event) {
    set_depth(event.offset, event.count);
    set_depth(event.offset, depth_ + 1);
    work_.pushed.push_back({.base = GcSlot::Base::sp,
                            .reg = Register::ambient_sp,
                            .offset = -static_cast<int32_t>(depth_ * word_size),
                            .interior = event.interior,
                            .is_this = event.is_this,
                            .pushed = true});
    add_edge(event.offset, work_.pushed.back(), true);
  }

  void require_pushed(uint32_t offset, uint32_t count, uint64_t available) const {
    if (count > available) {
      blob_.fail(0, "pops more than it has pushed, at offset ", Hex{offset});
    }
  }

  void kill_pointers(uint32_t offset, uint32_t count) {
    require_pushed(offset, count, work_.pushed.size());
    for (; count > 0; --count) {
      add_edge(offset, work_.pushed.back(), false);
      work_.pushed.pop_back();
    }
  }

  void pop(const PointerEvent& event) {
    if (info_.knows_stack_depth) {
      require_pushed(event.offset, event.count, depth_);
      set_depth(event.offset, depth_ - event.count);
    } else {
      kill_pointers(event.offset, event.count);
    }
  }

  /// Of entries with one offset, the runtime uses the first in an EBP frame, and otherwise the last.
  bool has_safepoint_at(uint32_t offset) const {
    return !info_.safepoints.empty() && info_.safepoints.back().offset == offset;
  }

  void drop_safepoint_at(uint32_t offset) {
    if (has_safepoint_at(offset)) {
      work_.at_calls.resize(info_.safepoints.back().first_live);
      info_.safepoints.pop_back();
    }
  }

  /// Until fill_safepoints, a safepoint's slots are a part of `at_calls`.
  void add_safepoint(const PointerEvent& event) {
    pop(event);
    if (has_safepoint_at(event.offset)) {
      return;
    }
    const CallSite& call = event.call;
    std::vector<SlotKey>& live = work_.at_calls;
    const auto first = static_cast<uint32_t>(live.size());
    const auto add_argument = [&](uint32_t offset, bool interior) {
      live.push_back(key_of({.base = GcSlot::Base::sp,
                             .reg = esp,
                             .offset = static_cast<int32_t>(offset),
                             .interior = interior,
                             .pushed = true}));
    };
    for (uint32_t rest = call.registers; rest != 0; rest &= rest - 1) {
      const auto index = static_cast<unsigned>(std::countr_zero(rest));
      const Register reg = callee_saved.at(index);
      const bool interior = ((call.interior_registers >> index) & 1) != 0;
      live.push_back(key_of({.reg = reg, .interior = interior, .is_this = reg == this_register_}));
    }
    for (uint32_t rest = call.arguments; rest != 0; rest &= rest - 1) {
      const auto index = static_cast<unsigned>(std::countr_zero(rest));
      add_argument(index * word_size, ((call.interior_arguments >> index) & 1) != 0);
    }
    for (const uint32_t argument : call.listed_arguments) {
      add_argument(argument & ~(word_size - 1), (argument & interior_bit) != 0);
    }
    info_.safepoints.push_back({event.offset, first, static_cast<uint32_t>(live.size()) - first});
  }

  void number_slots() {
    std::vector<SlotKey>& keys = work_.keys;
    keys = work_.at_calls;
    for (const Edge& edge : work_.edges) {
      if (edge.live) {
        keys.push_back(edge.slot);
      }
    }
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    for (const SlotKey key : keys) {
      info_.slots.push_back(slot_of(key));
    }
  }

  uint32_t index_of(SlotKey key) const {
    return static_cast<uint32_t>(std::ranges::lower_bound(work_.keys, key) - work_.keys.begin());
  }

  /// Lifetimes of one slot can overlap or touch, and a register can die and come back at one offset.
  void add_transitions() {
    std::vector<Edge>& edges = work_.edges;
    std::ranges::sort(edges, {}, [](const Edge& edge) { return std::pair(edge.offset, edge.slot); });
    work_.open_lifetimes.assign(work_.keys.size(), 0);
    for (auto edge = edges.begin(); edge != edges.end();) {
      const Edge first = *edge;
      const uint32_t slot = index_of(first.slot);
      int32_t& open = work_.open_lifetimes[slot];
      const bool was_live = open > 0;
      for (; edge != edges.end() && edge->offset == first.offset && edge->slot == first.slot; ++edge) {
        open += edge->live ? 1 : -1;
      }
      if (was_live != (open > 0)) {
        info_.transitions.push_back({first.offset, slot, !was_live});
      }
    }
  }

  /// The frame's slots count as they are within the call, since a lifetime can end or start at its return address.
  void fill_safepoints() {
    std::vector<uint32_t>& in_frame = work_.live;
    std::vector<uint32_t>& all = info_.live_slots;
    in_frame.clear();
    auto transition = info_.transitions.begin();
    for (Safepoint& safepoint : info_.safepoints) {
      for (; transition != info_.transitions.end() && transition->offset < safepoint.offset; ++transition) {
        const auto place = std::ranges::lower_bound(in_frame, transition->slot);
        transition->live ? in_frame.insert(place, transition->slot) : in_frame.erase(place);
      }
      const auto first = static_cast<uint32_t>(all.size());
      for (const SlotKey key : std::span(work_.at_calls).subspan(safepoint.first_live, safepoint.live_count)) {
        all.push_back(index_of(key));
      }
      all.insert(all.end(), in_frame.begin(), in_frame.end());
      if (all.size() > limits::gc_liveness_entries) {
        throw blob_.error(
            Problem::limit, 0,
            concat("has more live slots at its safepoints than the limit of ", limits::gc_liveness_entries));
      }
      std::sort(all.begin() + first, all.end());
      all.erase(std::unique(all.begin() + first, all.end()), all.end());
      safepoint.first_live = first;
      safepoint.live_count = static_cast<uint32_t>(all.size()) - first;
    }
  }

  const GcTables& tables_;
  const GcHeader& header_;
  bool has_funclets_;
  Bytes blob_;
  GcInfo& info_;
  TraceBuffers& work_;
  /// What each holds; no register if it is dead.
  std::array<GcSlot, 8> registers_;
  Register this_register_ = Register::none;
  /// In words.
  uint64_t depth_ = 0;
};

} // namespace

void trace_liveness(const GcTables& tables, bool has_funclets, Bytes blob, GcInfo& info) {
  static thread_local TraceBuffers buffers;
  info.clear();
  Tracer(tables, has_funclets, blob, info, buffers).trace();
}

} // namespace r2rscope::x86
