#include "base/limits.h"
#include "base/readers.h"
#include "formats/r2r/codec/packed_gc_info.h"
#include "formats/r2r/codec/packed_gc_layout.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope {
namespace {

using namespace packed_gc;

class PackedGcDecoder {
public:
  PackedGcDecoder(Bytes blob, const GcEncoding& encoding, const GcFormat& format)
      : reader_(blob.as("GC info")), encoding_(encoding), format_(format),
        offset_unit_(format.scaled_offsets ? encoding.code_unit : 1) {}

  uint32_t read_code_length() {
    header_.is_slim = !reader_.bit();
    flags_ =
        header_.is_slim ? reader_.bits(1) * flag_frame_register : reader_.bits(format_.has_reverse_pinvoke ? 10 : 9);
    if (format_.has_return_kind) {
      header_.return_kind = reader_.bits(header_.is_slim ? slim_return_kind_bits : encoding_.fat_return_kind_bits);
    }
    return number(encoding_.code_length_base, encoding_.code_unit);
  }

  PackedGcHeader read(GcInfo& info) {
    info.clear();
    info.code_length = read_code_length();
    read_header(info);
    const uint32_t safepoint_count = count(encoding_.safepoint_count_base);
    const uint32_t range_count = header_.is_slim ? 0 : count(encoding_.range_count_base);
    read_safepoints(safepoint_count, info);
    const uint32_t interruptible_length = read_ranges(range_count, info);
    read_slots(info);
    if (!info.slots.empty() && safepoint_count > 0) {
      read_safepoint_liveness(info);
    }
    if (!info.slots.empty() && range_count > 0) {
      read_chunks(interruptible_length, info);
    }
    info.size = (reader_.position() + 7) / 8;
    return std::move(header_);
  }

private:
  struct Groups {
    uint64_t value = 0;
    unsigned width = 0;
  };

  /// Groups of `base` bits, lowest first, each followed by a bit that says whether another comes.
  Groups groups(unsigned base) {
    Groups read;
    for (bool more = true; more; read.width += base) {
      if (read.width >= 32) {
        reader_.fail("has a number wider than 32 bits");
      }
      const uint32_t group = reader_.bits(base + 1);
      read.value |= uint64_t{group & ((1U << base) - 1)} << read.width;
      more = (group >> base) != 0;
    }
    return read;
  }

  template <class Number> Number narrowed(int64_t value) const {
    if (!std::in_range<Number>(value)) [[unlikely]] {
      reader_.fail("has a number wider than 32 bits");
    }
    return static_cast<Number>(value);
  }

  uint32_t number(unsigned base, uint32_t unit = 1) {
    return narrowed<uint32_t>(static_cast<int64_t>(groups(base).value * unit));
  }

  int32_t stack_offset(unsigned base) {
    const Groups read = groups(base);
    return narrowed<int32_t>(sign_extend(read.value, read.width) * encoding_.slot_unit);
  }

  uint32_t count(unsigned base) {
    const uint32_t items = number(base);
    if (items > reader_.remaining()) {
      reader_.fail("counts ", items, " items, more than its bits can hold");
    }
    return items;
  }

  unsigned pointer_width(uint32_t bias) {
    const uint64_t width = uint64_t{number(pointer_width_base)} + bias;
    if (width > 32) {
      reader_.fail("has pointers of ", width, " bits");
    }
    return static_cast<unsigned>(width);
  }

  /// Counts work that the blob's size does not bound, since one stored vector can be used many times.
  void charge(uint64_t entries) {
    work_ += entries;
    if (work_ > limits::gc_liveness_entries) {
      throw reader_.bytes().error(Problem::limit, 0,
                                  concat("expands past the limit of ", limits::gc_liveness_entries, " entries"));
    }
  }

  void read_header(GcInfo& info) {
    const auto has = [this](uint32_t flag) { return (flags_ & flag) != 0; };
    const auto special_slot = [&](uint32_t flag) {
      return has(flag) ? std::optional(stack_offset(encoding_.special_slot_base)) : std::nullopt;
    };
    header_.is_vararg = has(flag_vararg);
    header_.leaf_or_tail_calls = has(flag_leaf_or_tail_calls);
    header_.context_kind = static_cast<PackedGcHeader::Context>((flags_ & context_kind_mask) >> context_kind_shift);
    if (has(flag_gs_cookie | flag_security_object | context_kind_mask)) {
      header_.prolog_size =
          narrowed<uint32_t>(int64_t{number(encoding_.prolog_size_base, offset_unit_)} + offset_unit_);
    }
    if (has(flag_gs_cookie)) {
      header_.epilog_size = number(epilog_size_base, offset_unit_);
    }
    header_.security_object = special_slot(flag_security_object);
    header_.gs_cookie = special_slot(flag_gs_cookie);
    header_.psp_sym = special_slot(flag_psp_sym);
    header_.context = special_slot(context_kind_mask).value_or(0);
    if (has(flag_frame_register)) {
      info.frame_register = encoding_.frame_register(header_.is_slim ? 0 : number(encoding_.frame_register_base));
      if (info.frame_register == Register::none) {
        reader_.fail("has a frame register that does not exist");
      }
    }
    if (has(flag_edit_and_continue)) {
      header_.edit_and_continue_size = number(encoding_.edit_and_continue_base);
    }
    if (has(flag_edit_and_continue) && encoding_.has_fixed_frame_size) {
      header_.fixed_frame_size = number(encoding_.edit_and_continue_base);
    }
    header_.reverse_pinvoke_frame = special_slot(flag_reverse_pinvoke);
    header_.outgoing_area =
        header_.is_slim || !encoding_.has_outgoing_area ? 0 : number(outgoing_area_base, encoding_.slot_unit);
  }

  void read_safepoints(uint32_t safepoint_count, GcInfo& info) {
    const uint32_t units = std::max(info.code_length / offset_unit_, 1U);
    if (safepoint_count > units) {
      reader_.fail("has ", safepoint_count, " safepoints in ", info.code_length, " bytes of code");
    }
    const auto width = static_cast<unsigned>(std::bit_width(units - 1));
    info.safepoints.resize(safepoint_count);
    for (Safepoint& safepoint : info.safepoints) {
      safepoint.offset = (reader_.bits(width) * offset_unit_) + (format_.exact_safepoints ? 0 : 1);
    }
  }

  /// Returns their total length, in offset units.
  uint32_t read_ranges(uint32_t range_count, GcInfo& info) {
    uint64_t end = 0;
    uint64_t total = 0;
    for (; range_count > 0; --range_count) {
      const uint64_t start = end + number(encoding_.range_gap_base);
      end = start + number(range_length_base) + 1;
      if (end * offset_unit_ > info.code_length) {
        reader_.fail("has an interruptible range that ends past the code");
      }
      total += end - start;
      info.interruptible.push_back(
          {static_cast<uint32_t>(start * offset_unit_), static_cast<uint32_t>(end * offset_unit_)});
    }
    return static_cast<uint32_t>(total);
  }

  void read_slots(GcInfo& info) {
    const uint32_t registers = reader_.bit() ? count(encoding_.register_count_base) : 0;
    const bool has_stack_slots = reader_.bit();
    const uint32_t tracked = has_stack_slots ? count(encoding_.stack_count_base) : 0;
    const uint32_t untracked = has_stack_slots ? count(encoding_.untracked_count_base) : 0;
    tracked_count_ = registers + tracked;
    read_register_slots(registers, info);
    read_stack_slots(tracked, false, info);
    read_stack_slots(untracked, true, info);
  }

  void read_slot_flags(GcSlot& slot) {
    const uint32_t flags = reader_.bits(2);
    slot.interior = (flags & slot_interior) != 0;
    slot.pinned = (flags & slot_pinned) != 0;
  }

  void read_register_slots(uint32_t slot_count, GcInfo& info) {
    GcSlot slot;
    for (uint32_t index = 0; index < slot_count; ++index) {
      if (starts_run(index, slot)) {
        slot.reg = make_register(number(encoding_.register_base));
        read_slot_flags(slot);
      } else {
        slot.reg =
            make_register(narrowed<uint32_t>(int64_t{raw(slot.reg)} + number(encoding_.register_delta_base) + 1));
      }
      if (slot.reg == Register::none) {
        reader_.fail("has a slot in a register that does not exist");
      }
      info.slots.push_back(slot);
    }
  }

  void read_stack_slots(uint32_t slot_count, bool untracked, GcInfo& info) {
    GcSlot slot{.untracked = untracked};
    for (uint32_t index = 0; index < slot_count; ++index) {
      slot.base = static_cast<GcSlot::Base>(reader_.bits(2));
      if (slot.base == GcSlot::Base::reg) {
        reader_.fail("has a stack slot with an unknown base");
      }
      slot.reg = slot.base == GcSlot::Base::frame ? info.frame_register : Register::none;
      slot.reg = slot.base == GcSlot::Base::sp ? encoding_.stack_pointer : slot.reg;
      if (starts_run(index, slot)) {
        slot.offset = stack_offset(stack_slot_base);
        read_slot_flags(slot);
      } else {
        slot.offset = narrowed<int32_t>(int64_t{slot.offset} + number(stack_delta_base, encoding_.slot_unit));
      }
      info.slots.push_back(slot);
    }
  }

  /// Appends the indices of the set bits in a row of one bit for each tracked slot.
  void read_plain_vector(std::vector<uint32_t>& slots) {
    charge(tracked_count_ / 32);
    for (uint32_t first = 0; first < tracked_count_; first += 32) {
      for (uint32_t word = reader_.bits(std::min(32U, tracked_count_ - first)); word != 0; word &= word - 1) {
        charge(1);
        slots.push_back(first + static_cast<uint32_t>(std::countr_zero(word)));
      }
    }
  }

  /// Likewise for a vector that is either plain or alternating runs of clear and set bits.
  void read_vector(std::vector<uint32_t>& slots) {
    if (!reader_.bit()) {
      read_plain_vector(slots);
      return;
    }
    const bool swapped = reader_.bit();
    const unsigned clear_base = swapped ? run_base : skip_base;
    const unsigned set_base = swapped ? skip_base : run_base;
    uint64_t slot = number(clear_base);
    for (bool set = true; slot < tracked_count_; set = !set) {
      const uint64_t end = slot + number(set ? set_base : clear_base) + 1;
      charge(set ? end - slot : 1);
      for (; set && slot < end; ++slot) {
        slots.push_back(static_cast<uint32_t>(slot));
      }
      slot = end;
    }
    if (slot != tracked_count_) {
      reader_.fail("has a liveness vector longer than its ", tracked_count_, " tracked slots");
    }
  }

  /// Calls `visit(index)` for each of a table of pointers, with the reader at the bit that it points to
  /// less `bias`; a pointer below the bias is null. Leaves the reader after everything that was read.
  template <class Visit>
  void follow_pointers(uint64_t pointer_count, unsigned width, uint32_t bias, const Visit& visit) {
    const uint64_t table = reader_.position();
    const uint64_t area = align_up(table + (pointer_count * width), 8);
    uint64_t end = area;
    for (uint32_t index = 0; index < pointer_count; ++index) {
      reader_.seek(table + (uint64_t{index} * width));
      if (const uint32_t pointer = reader_.bits(width); pointer >= bias) {
        reader_.seek(area + pointer - bias);
        visit(index);
        end = std::max(end, reader_.position());
      }
    }
    reader_.seek(end);
  }

  void read_safepoint_liveness(GcInfo& info) {
    const bool shared_vectors = reader_.bit();
    const auto read_one = [&](uint32_t index) {
      Safepoint& safepoint = info.safepoints[index];
      safepoint.first_live = static_cast<uint32_t>(info.live_slots.size());
      shared_vectors ? read_vector(info.live_slots) : read_plain_vector(info.live_slots);
      safepoint.live_count = static_cast<uint32_t>(info.live_slots.size()) - safepoint.first_live;
    };
    if (shared_vectors) {
      std::vector<std::pair<uint64_t, uint32_t>> places;
      places.reserve(info.safepoints.size());
      follow_pointers(info.safepoints.size(), pointer_width(1), 0, [&](uint32_t index) {
        places.emplace_back(reader_.position(), index);
        read_one(index);
      });
      std::ranges::sort(places);
      for (size_t index = 0; index < places.size(); ++index) {
        if (index == 0 || places[index].first != places[index - 1].first) {
          header_.vector_order.push_back(places[index].second);
        }
      }
      return;
    }
    for (uint32_t index = 0; index < info.safepoints.size(); ++index) {
      read_one(index);
    }
  }

  void read_chunks(uint32_t interruptible_length, GcInfo& info) {
    const unsigned width = pointer_width(0);
    if (width == 0) {
      return;
    }
    live_.clear();
    const uint64_t chunk_count = align_up(uint64_t{interruptible_length}, 1U << chunk_size_log2) >> chunk_size_log2;
    follow_pointers(chunk_count, width, 1,
                    [&](uint32_t chunk) { read_chunk(chunk << chunk_size_log2, info.transitions); });
    std::ranges::sort(info.transitions, {},
                      [](const GcTransition& each) { return (uint64_t{each.offset} << 32) | each.slot; });
    place_transitions(info);
  }

  /// A chunk lists the slots that are live anywhere in it, their final states, and where they toggle. Nothing is
  /// stored for its first offset, so the starting states follow from the final ones.
  void read_chunk(uint32_t start, std::vector<GcTransition>& transitions) {
    candidates_.clear();
    read_vector(candidates_);
    BitReader final_states = reader_;
    reader_.seek(reader_.position() + candidates_.size());
    for (const uint32_t slot : live_) {
      if (!std::ranges::binary_search(candidates_, slot)) {
        transitions.push_back({start, slot, false});
      }
    }
    next_live_.clear();
    for (const uint32_t slot : candidates_) {
      uint64_t toggles = 0;
      while (reader_.bit()) {
        charge(1);
        toggles ^= uint64_t{1} << reader_.bits(chunk_size_log2);
      }
      toggles &= ~uint64_t{1};
      bool live = std::ranges::binary_search(live_, slot);
      const bool ends_live = final_states.bit();
      const bool starts_live = ends_live != (std::popcount(toggles) % 2 != 0);
      for (toggles |= starts_live != live ? 1 : 0; toggles != 0; toggles &= toggles - 1) {
        live = !live;
        transitions.push_back({start + static_cast<uint32_t>(std::countr_zero(toggles)), slot, live});
      }
      if (ends_live) {
        next_live_.push_back(slot);
      }
    }
    live_.swap(next_live_);
  }

  /// Stored offsets count interruptible code only, with the ranges laid end to end.
  void place_transitions(GcInfo& info) const {
    auto range = info.interruptible.begin();
    uint32_t range_position = 0;
    for (GcTransition& transition : info.transitions) {
      const uint32_t position = transition.offset * offset_unit_;
      while (range + 1 != info.interruptible.end() && position - range_position >= range->end - range->start) {
        range_position += range->end - range->start;
        ++range;
      }
      transition.offset = range->start + (position - range_position);
    }
  }

  BitReader reader_;
  const GcEncoding& encoding_;
  const GcFormat& format_;
  uint32_t offset_unit_;
  uint32_t flags_ = 0;
  uint32_t tracked_count_ = 0;
  uint64_t work_ = 0;
  PackedGcHeader header_;
  std::vector<uint32_t> candidates_;
  std::vector<uint32_t> live_;
  std::vector<uint32_t> next_live_;
};

} // namespace

PackedGcHeader decode_packed_gc_info(Bytes blob, const GcEncoding& encoding, const GcFormat& format, GcInfo& info) {
  return PackedGcDecoder(blob, encoding, format).read(info);
}

uint32_t packed_gc_code_length(Bytes blob, const GcEncoding& encoding, const GcFormat& format) {
  return PackedGcDecoder(blob, encoding, format).read_code_length();
}

} // namespace r2rscope
