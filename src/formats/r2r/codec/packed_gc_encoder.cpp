#include "base/readers.h"
#include "base/writers.h"
#include "formats/r2r/codec/packed_gc_info.h"
#include "formats/r2r/codec/packed_gc_layout.h"

#include <algorithm>
#include <bit>
#include <map>

namespace r2rscope {
namespace {

using namespace packed_gc;
using SlotList = std::span<const uint32_t>;

void require_packable(bool holds, std::string_view what) {
  if (!holds) {
    fail(Problem::usage, "GC info cannot hold ", what);
  }
}

void write_groups(BitWriter& out, uint32_t value, unsigned base) {
  for (; (value >> base) != 0; value >>= base) {
    out.bits(value | (1U << base), base + 1);
  }
  out.bits(value, base + 1);
}

void write_plain_vector(BitWriter& out, SlotList slots, uint32_t tracked) {
  auto slot = slots.begin();
  for (uint32_t first = 0; first < tracked; first += 32) {
    uint32_t word = 0;
    for (; slot != slots.end() && *slot < first + 32; ++slot) {
      word |= 1U << (*slot - first);
    }
    out.bits(word, std::min(32U, tracked - first));
  }
}

BitWriter vector_as_runs(SlotList slots, uint32_t tracked, bool swapped) {
  const unsigned clear_base = swapped ? run_base : skip_base;
  BitWriter out;
  out.bit(true);
  out.bit(swapped);
  // Every run but the first is stored less one.
  uint32_t counted = 0;
  for (auto slot = slots.begin(); slot != slots.end();) {
    const uint32_t start = *slot;
    uint32_t end = start;
    for (; slot != slots.end() && *slot == end; ++slot) {
      ++end;
    }
    write_groups(out, start - counted, clear_base);
    write_groups(out, end - start - 1, swapped ? skip_base : run_base);
    counted = end + 1;
  }
  if (counted <= tracked) {
    write_groups(out, tracked - counted, clear_base);
  }
  return out;
}

/// The shortest of the three forms. Runs are not tried for a vector no longer than two of them.
BitWriter shortest_vector(SlotList slots, uint32_t tracked) {
  BitWriter best;
  best.bit(false);
  write_plain_vector(best, slots, tracked);
  if (best.position() > 2 + (skip_base + 1) + (run_base + 1)) {
    for (const bool swapped : {false, true}) {
      if (BitWriter runs = vector_as_runs(slots, tracked, swapped); runs.position() < best.position()) {
        best = std::move(runs);
      }
    }
  }
  return best;
}

class PackedGcEncoder {
public:
  PackedGcEncoder(const PackedGcHeader& header, const GcInfo& info, const GcEncoding& encoding, const GcFormat& format)
      : header_(header), info_(info), encoding_(encoding), format_(format),
        offset_unit_(format.scaled_offsets ? encoding.code_unit : 1) {}

  std::vector<uint8_t> write() {
    write_header();
    number(static_cast<uint32_t>(info_.safepoints.size()), encoding_.safepoint_count_base);
    if (!header_.is_slim) {
      number(static_cast<uint32_t>(info_.interruptible.size()), encoding_.range_count_base);
    }
    write_safepoints();
    write_ranges();
    write_slots();
    for (const Safepoint& safepoint : info_.safepoints) {
      require_packable(uint64_t{safepoint.first_live} + safepoint.live_count <= info_.live_slots.size(),
                       "a safepoint whose live slots are missing");
      const SlotList live = info_.live_at(safepoint);
      require_packable(std::ranges::adjacent_find(live, std::greater_equal()) == live.end() &&
                           (live.empty() || live.back() < tracked_),
                       "live slots that are out of order or not tracked");
    }
    if (!info_.slots.empty() && !info_.safepoints.empty() && !write_shared_vectors()) {
      out_.bit(false);
      for (const Safepoint& safepoint : info_.safepoints) {
        write_plain_vector(out_, info_.live_at(safepoint), tracked_);
      }
    }
    if (const std::vector<GcTransition> changes = packed_transitions();
        !info_.slots.empty() && !info_.interruptible.empty()) {
      write_chunks(changes);
    }
    out_.align_to_byte();
    out_.append(pointed_at_);
    return out_.bytes();
  }

private:
  void number(uint32_t value, unsigned base) { write_groups(out_, value, base); }

  template <class Number> static Number in_units(Number value, uint32_t unit) {
    if (value % static_cast<Number>(unit) != 0) {
      fail(Problem::usage, "GC info cannot hold ", value, " in units of ", unit, " bytes");
    }
    return value / static_cast<Number>(unit);
  }

  void stack_offset(int32_t offset, unsigned base) {
    for (int64_t rest = in_units(offset, encoding_.slot_unit);; rest >>= base) {
      const bool is_last = sign_extend(static_cast<uint64_t>(rest), base) == rest;
      out_.bits(static_cast<uint32_t>(rest), base);
      out_.bit(!is_last);
      if (is_last) {
        return;
      }
    }
  }

  uint32_t header_flags() const {
    const auto flag = [](const auto& value, uint32_t bit) { return value ? bit : 0; };
    return flag(header_.is_vararg, flag_vararg) | flag(header_.security_object, flag_security_object) |
           flag(header_.gs_cookie, flag_gs_cookie) | flag(header_.psp_sym, flag_psp_sym) |
           (static_cast<uint32_t>(header_.context_kind) << context_kind_shift) |
           flag(info_.frame_register != Register::none, flag_frame_register) |
           flag(header_.leaf_or_tail_calls, flag_leaf_or_tail_calls) |
           flag(header_.edit_and_continue_size, flag_edit_and_continue) |
           flag(header_.reverse_pinvoke_frame, flag_reverse_pinvoke);
  }

  uint32_t stored_frame_register() const {
    uint32_t stored = 0;
    while (info_.frame_register != Register::none && encoding_.frame_register(stored) != info_.frame_register) {
      require_packable(++stored < max_registers, "this frame register");
    }
    return stored;
  }

  void check_header(uint32_t flags, unsigned return_kind_bits) const {
    require_packable(!header_.is_slim || ((flags & ~flag_frame_register) == 0 && stored_frame_register() == 0 &&
                                          header_.outgoing_area == 0 && info_.interruptible.empty()),
                     "all of this in a slim header");
    require_packable(format_.has_reverse_pinvoke || !header_.reverse_pinvoke_frame,
                     "a reverse P/Invoke frame in this version");
    require_packable(format_.has_return_kind || !header_.return_kind, "a return kind in this version");
    require_packable((header_.return_kind.value_or(0) >> return_kind_bits) == 0, "this return kind in this header");
    require_packable(header_.prolog_size.has_value() ==
                             ((flags & (flag_gs_cookie | flag_security_object | context_kind_mask)) != 0) &&
                         header_.prolog_size != 0U && header_.epilog_size.has_value() == header_.gs_cookie.has_value(),
                     "a prolog or epilog size without its special slot, or the reverse");
    require_packable(header_.fixed_frame_size.has_value() ==
                         (encoding_.has_fixed_frame_size && header_.edit_and_continue_size),
                     "a fixed frame size without an edit-and-continue area, or the reverse");
  }

  void write_header() {
    const uint32_t flags = header_flags();
    const unsigned return_kind_bits = header_.is_slim ? slim_return_kind_bits : encoding_.fat_return_kind_bits;
    check_header(flags, return_kind_bits);
    const auto special_slot = [&](std::optional<int32_t> offset) {
      if (offset) {
        stack_offset(*offset, encoding_.special_slot_base);
      }
    };
    out_.bit(!header_.is_slim);
    header_.is_slim ? out_.bit(flags != 0) : out_.bits(flags, format_.has_reverse_pinvoke ? 10 : 9);
    out_.bits(header_.return_kind.value_or(0), format_.has_return_kind ? return_kind_bits : 0);
    number(in_units(info_.code_length, encoding_.code_unit), encoding_.code_length_base);
    if (header_.is_slim) {
      return;
    }
    if (header_.prolog_size) {
      number(in_units(*header_.prolog_size, offset_unit_) - 1, encoding_.prolog_size_base);
    }
    if (header_.epilog_size) {
      number(in_units(*header_.epilog_size, offset_unit_), epilog_size_base);
    }
    special_slot(header_.security_object);
    special_slot(header_.gs_cookie);
    special_slot(header_.psp_sym);
    special_slot((flags & context_kind_mask) != 0 ? std::optional(header_.context) : std::nullopt);
    if (info_.frame_register != Register::none) {
      number(stored_frame_register(), encoding_.frame_register_base);
    }
    for (const std::optional<uint32_t>& size : {header_.edit_and_continue_size, header_.fixed_frame_size}) {
      if (size) {
        number(*size, encoding_.edit_and_continue_base);
      }
    }
    special_slot(header_.reverse_pinvoke_frame);
    if (encoding_.has_outgoing_area) {
      number(in_units(header_.outgoing_area, encoding_.slot_unit), outgoing_area_base);
    }
  }

  void write_safepoints() {
    const uint32_t units = std::max(info_.code_length / offset_unit_, 1U);
    const auto width = static_cast<unsigned>(std::bit_width(units - 1));
    for (const Safepoint& safepoint : info_.safepoints) {
      const uint32_t stored = in_units(safepoint.offset - (format_.exact_safepoints ? 0 : 1), offset_unit_);
      require_packable((uint64_t{stored} >> width) == 0, "a safepoint outside the code");
      out_.bits(stored, width);
    }
  }

  void write_ranges() {
    uint32_t end = 0;
    for (const OffsetRange& range : info_.interruptible) {
      require_packable(end <= range.start && range.start < range.end && range.end <= info_.code_length,
                       "an interruptible range that is empty, out of order or outside the code");
      number(in_units(range.start - std::exchange(end, range.end), offset_unit_), encoding_.range_gap_base);
      number(in_units(range.end - range.start, offset_unit_) - 1, range_length_base);
      interruptible_units_ += (range.end - range.start) / offset_unit_;
    }
  }

  void write_slots() {
    const auto group_of = [](const GcSlot& slot) {
      return (slot.base == GcSlot::Base::reg ? 0 : 1) + (slot.untracked ? 2 : 0);
    };
    const auto group = [&](int which) -> std::span<const GcSlot> {
      return std::ranges::equal_range(info_.slots, which, {}, group_of);
    };
    require_packable(std::ranges::is_sorted(info_.slots, {}, group_of) && group(2).empty(),
                     "slots out of order, or an untracked register");
    const auto registers = static_cast<uint32_t>(group(0).size());
    tracked_ = registers + static_cast<uint32_t>(group(1).size());
    out_.bit(registers > 0);
    if (registers > 0) {
      number(registers, encoding_.register_count_base);
    }
    out_.bit(info_.slots.size() > registers);
    if (info_.slots.size() > registers) {
      number(tracked_ - registers, encoding_.stack_count_base);
      number(static_cast<uint32_t>(group(3).size()), encoding_.untracked_count_base);
    }
    for (const int which : {0, 1, 3}) {
      GcSlot previous;
      for (size_t index = 0; const GcSlot& slot : group(which)) {
        write_slot(slot, starts_run(index++, previous) ? nullptr : &previous);
        previous = slot;
      }
    }
  }

  void write_slot(const GcSlot& slot, const GcSlot* previous) {
    const bool is_register = slot.base == GcSlot::Base::reg;
    const uint32_t flags = (slot.interior ? slot_interior : 0) | (slot.pinned ? slot_pinned : 0);
    if (!is_register) {
      out_.bits(static_cast<uint32_t>(slot.base), 2);
    }
    if (previous == nullptr) {
      is_register ? number(raw(slot.reg), encoding_.register_base) : stack_offset(slot.offset, stack_slot_base);
      out_.bits(flags, 2);
      return;
    }
    const int64_t delta =
        is_register ? int64_t{raw(slot.reg)} - raw(previous->reg) - 1 : int64_t{slot.offset} - previous->offset;
    require_packable(flags == 0 && delta >= 0, "slots out of order");
    is_register ? number(static_cast<uint32_t>(delta), encoding_.register_delta_base)
                : number(in_units(static_cast<uint32_t>(delta), encoding_.slot_unit), stack_delta_base);
  }

  /// Writes nothing and returns false if a plain vector for each safepoint is no longer.
  bool write_shared_vectors() {
    struct Shared {
      BitWriter bits;
      size_t rank = SIZE_MAX;
      uint32_t pointer = 0;
    };
    const uint64_t plain_size = uint64_t{tracked_} * info_.safepoints.size();
    // The runtime's decoder finds the chunks by skipping plain vectors.
    if (tracked_ < 2 || !info_.interruptible.empty()) {
      return false;
    }
    const auto precedes = [](SlotList left, SlotList right) {
      return std::ranges::lexicographical_compare(left, right);
    };
    std::map<SlotList, Shared, decltype(precedes)> vectors;
    std::vector<Shared*> of_safepoint;
    std::vector<Shared*> stored;
    for (const Safepoint& safepoint : info_.safepoints) {
      const auto [found, is_new] = vectors.try_emplace(info_.live_at(safepoint));
      of_safepoint.push_back(&found->second);
      if (is_new) {
        found->second.bits = shortest_vector(found->first, tracked_);
        stored.push_back(&found->second);
      }
    }
    for (size_t rank = 0; rank < header_.vector_order.size(); ++rank) {
      require_packable(header_.vector_order[rank] < of_safepoint.size(), "a vector of a safepoint that does not exist");
      of_safepoint[header_.vector_order[rank]]->rank = rank;
    }
    // With no order given the shortest goes last, so that we share vectors only where the JIT would in any order.
    std::ranges::stable_sort(stored, {},
                             [](const Shared* each) { return std::pair(each->rank, ~each->bits.position()); });
    BitWriter area;
    for (Shared* each : stored) {
      each->pointer = static_cast<uint32_t>(area.position());
      area.append(each->bits);
    }
    const auto width = static_cast<unsigned>(std::bit_width(stored.back()->pointer | 1U));
    BitWriter estimate;
    write_groups(estimate, width, pointer_width_base);
    constexpr unsigned most_padding = 7;
    if (estimate.position() + (of_safepoint.size() * width) + most_padding + area.position() >= plain_size) {
      return false;
    }
    out_.bit(true);
    number(width - 1, pointer_width_base);
    for (const Shared* each : of_safepoint) {
      out_.bits(each->pointer, width);
    }
    pointed_at_ = std::move(area);
    return true;
  }

  /// With offsets in units, and the interruptible ranges laid end to end.
  std::vector<GcTransition> packed_transitions() const {
    std::vector<GcTransition> changes = info_.transitions;
    std::vector<bool> live(tracked_);
    auto range = info_.interruptible.begin();
    uint32_t before = 0;
    uint32_t latest = 0;
    for (GcTransition& change : changes) {
      for (; range != info_.interruptible.end() && change.offset >= range->end; ++range) {
        before += range->end - range->start;
      }
      require_packable(range != info_.interruptible.end() && change.offset >= std::max(range->start, latest) &&
                           change.slot < tracked_ && live[change.slot] != change.live,
                       "a transition that is out of order, outside the interruptible ranges, or changes nothing");
      live[change.slot] = change.live;
      latest = change.offset;
      change.offset = in_units(before + change.offset - range->start, offset_unit_);
    }
    return changes;
  }

  void write_chunks(std::span<const GcTransition> changes) {
    // Without changes the pointers have no bits, so a few bytes can claim millions of them.
    const uint64_t units = changes.empty() ? 0 : interruptible_units_;
    std::vector<uint32_t> pointers(align_up(units, 1U << chunk_size_log2) >> chunk_size_log2);
    std::vector<uint32_t> candidates;
    std::vector<uint64_t> toggles(tracked_);
    std::vector<bool> live(tracked_);
    uint32_t largest = 0;
    for (auto change = changes.begin(); change != changes.end();) {
      const uint32_t chunk = change->offset >> chunk_size_log2;
      for (; change != changes.end() && change->offset >> chunk_size_log2 == chunk; ++change) {
        candidates.push_back(change->slot);
        toggles[change->slot] ^= uint64_t{1} << (change->offset - (chunk << chunk_size_log2));
        live[change->slot] = change->live;
      }
      std::ranges::sort(candidates);
      candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
      pointers[chunk] = largest = static_cast<uint32_t>(pointed_at_.position()) + 1;
      pointed_at_.append(shortest_vector(candidates, tracked_));
      for (const uint32_t slot : candidates) {
        pointed_at_.bit(live[slot]);
      }
      for (const uint32_t slot : candidates) {
        for (uint64_t rest = std::exchange(toggles[slot], 0) & ~uint64_t{1}; rest != 0; rest &= rest - 1) {
          pointed_at_.bit(true);
          pointed_at_.bits(static_cast<uint32_t>(std::countr_zero(rest)), chunk_size_log2);
        }
        pointed_at_.bit(false);
      }
      std::erase_if(candidates, [&](uint32_t slot) { return !live[slot]; });
    }
    const auto width = static_cast<unsigned>(std::bit_width(largest));
    number(width, pointer_width_base);
    for (const uint32_t pointer : pointers) {
      out_.bits(pointer, width);
    }
  }

  const PackedGcHeader& header_;
  const GcInfo& info_;
  const GcEncoding& encoding_;
  const GcFormat& format_;
  uint32_t offset_unit_;
  uint32_t tracked_ = 0;
  uint32_t interruptible_units_ = 0;
  BitWriter out_;
  /// Shared vectors or chunks, which start at the next byte.
  BitWriter pointed_at_;
};

} // namespace

std::vector<uint8_t> encode_packed_gc_info(const PackedGcHeader& header, const GcInfo& info, const GcEncoding& encoding,
                                           const GcFormat& format) {
  return PackedGcEncoder(header, info, encoding, format).write();
}

RoundTrip round_trip_packed_gc_info(Bytes blob, const GcEncoding& encoding, const GcFormat& format) {
  struct Values {
    PackedGcHeader header;
    GcInfo info;

    bool operator==(const Values& other) const {
      // The order of shared vectors only helps to give the same bytes. A blob need not share them where the JIT would.
      PackedGcHeader reordered = header;
      reordered.vector_order = other.header.vector_order;
      return reordered == other.header && same_packed_gc_info(info, other.info);
    }
  };
  return round_trip(
      blob,
      [&](Bytes bytes) {
        Values values;
        values.header = decode_packed_gc_info(bytes, encoding, format, values.info);
        return values;
      },
      [&](const Values& values) { return encode_packed_gc_info(values.header, values.info, encoding, format); });
}

bool same_packed_gc_info(const GcInfo& left, const GcInfo& right) {
  return left.code_length == right.code_length && left.frame_register == right.frame_register &&
         left.slots == right.slots && left.safepoints == right.safepoints && left.live_slots == right.live_slots &&
         left.interruptible == right.interruptible && left.transitions == right.transitions;
}

} // namespace r2rscope
