#include "arch/x86/gc_codes.h"
#include "arch/x86/gc_header_encoder.h"
#include "arch/x86/gc_tables.h"
#include "base/writers.h"

#include <algorithm>
#include <bit>

namespace r2rscope::x86 {
namespace {

/// The first byte has room for `first_bits` of the value, and carries `sign` too.
void write_number(ByteWriter& out, uint32_t value, unsigned first_bits = 7, uint8_t sign = 0) {
  unsigned shift = 0;
  while (uint64_t{value} >> (shift + first_bits) != 0) {
    shift += 7;
  }
  for (; shift > 0; shift -= 7) {
    out.byte(static_cast<uint8_t>(more_bytes | std::exchange(sign, 0) | ((value >> shift) & 0x7f)));
  }
  out.byte(static_cast<uint8_t>(sign | (value & 0x7f)));
}

class GcEncoder {
public:
  GcEncoder(const GcTables& tables, const GcFormat& format)
      : tables_(tables), header_(tables.header), format_(format) {}

  std::vector<uint8_t> encode() {
    const ShortHeader stored = short_header();
    number(tables_.code_length);
    write_short_header(out_, stored, format_);
    write_long_header(stored);
    write_epilogs();
    const std::vector<uint8_t> slots = slot_tables();
    if (stored.has_table_size()) {
      count(slots);
    }
    out_.append(slots);

    uint32_t offset = 0;
    for (const PointerEvent& event : tables_.events) {
      const uint32_t gap = distance(std::exchange(offset, event.offset), event.offset);
      if (header_.has(GcHeader::interruptible)) {
        write_change(event, gap);
      } else if (header_.has(GcHeader::ebp_frame)) {
        write_ebp_event(event, gap);
      } else {
        write_esp_event(event, gap);
      }
    }
    byte(end_of_table);
    return out_.take();
  }

private:
  using Kind = PointerEvent::Kind;

  void require(bool holds, std::string_view what) const {
    if (!holds) {
      fail(Problem::usage, "x86 GC info version ", format_.version, " cannot hold ", what);
    }
  }

  uint32_t distance(uint32_t from, uint32_t to) const {
    require(from <= to, "offsets that are out of order");
    require(to <= tables_.code_length, "an offset past the end of the code");
    return to - from;
  }

  void byte(uint32_t value) { out_.byte(static_cast<uint8_t>(value)); }
  void number(uint32_t value) { write_number(out_, value); }
  void count(const auto& items) { number(static_cast<uint32_t>(items.size())); }
  void code_and_number(uint8_t code, uint32_t value) {
    byte(code);
    number(value);
  }

  ShortHeader short_header() const {
    require(format_.has_reverse_pinvoke || header_.return_kind == ReturnKind::scalar, "a return kind");
    require(format_.has_reverse_pinvoke || !header_.reverse_pinvoke_frame, "a reverse P/Invoke offset");
    require(format_.x86_no_gc_regions || tables_.no_gc_regions.empty(), "no-GC regions");
    require(format_.x86_async_flag || !header_.is_async, "the async flag");
    require((header_.flags & ~GcHeader::all_flags) == 0, "unknown flags");
    require(header_.return_kind <= ReturnKind::floating, "an unknown return kind");
    require(tables_.epilogs.size() <= ShortHeader::most_epilogs, "more than four epilogs");
    const auto count_up_to = [](const auto& items, size_t most) {
      return static_cast<uint32_t>(std::min(items.size(), most));
    };
    return {.prolog_size = header_.prolog_size,
            .epilog_size = header_.epilog_size,
            .epilogs = static_cast<uint32_t>(tables_.epilogs.size() * 2) + (header_.epilog_at_end ? 1 : 0),
            .argument_words = header_.argument_words,
            .frame_words = header_.frame_words,
            .untracked = count_up_to(tables_.untracked, ShortHeader::many_untracked),
            .flags = header_.flags | (tables_.lifetimes.empty() ? 0 : ShortHeader::has_lifetimes) |
                     (header_.gs_cookie ? ShortHeader::has_gs_cookie : 0) |
                     (header_.synchronized ? ShortHeader::is_synchronized : 0) |
                     (header_.reverse_pinvoke_frame ? ShortHeader::has_reverse_pinvoke : 0),
            .return_kind = static_cast<uint32_t>(header_.return_kind) | (header_.is_async ? ShortHeader::async_bit : 0),
            .no_gc_regions = count_up_to(tables_.no_gc_regions, ShortHeader::many_no_gc_regions)};
  }

  void write_long_header(const ShortHeader& stored) {
    if (stored.untracked == ShortHeader::many_untracked) {
      count(tables_.untracked);
    }
    if (stored.has(ShortHeader::has_lifetimes)) {
      count(tables_.lifetimes);
    }
    if (header_.gs_cookie) {
      number(*header_.gs_cookie);
    }
    if (header_.synchronized) {
      number(header_.synchronized->start);
      number(header_.synchronized->end);
    }
    if (header_.reverse_pinvoke_frame) {
      number(*header_.reverse_pinvoke_frame);
    }
    if (stored.no_gc_regions == ShortHeader::many_no_gc_regions) {
      count(tables_.no_gc_regions);
    }
  }

  void write_epilogs() {
    require(!header_.epilog_at_end || tables_.epilogs == std::vector{tables_.code_length - header_.epilog_size},
            "an epilog at the end that is elsewhere, or is not the only one");
    uint32_t previous = 0;
    for (const uint32_t start : tables_.epilogs) {
      distance(start, start + header_.epilog_size);
      if (!header_.epilog_at_end) {
        number(distance(std::exchange(previous, start), start));
      }
    }
  }

  uint32_t stored_slot(const FrameSlot& slot, bool counts_down) const {
    const auto offset = static_cast<uint32_t>(slot.offset);
    require(offset % word_size == 0, "a stack offset that is not a multiple of four");
    return (counts_down ? 0 - offset : offset) | (slot.interior ? interior_bit : 0) | (slot.pinned ? pinned_bit : 0);
  }

  std::vector<uint8_t> slot_tables() const {
    ByteWriter out;
    for (const OffsetRange& region : tables_.no_gc_regions) {
      write_number(out, region.start);
      write_number(out, distance(region.start, region.end));
    }
    uint32_t previous = 0;
    for (const FrameSlot& slot : tables_.untracked) {
      const uint32_t stored = stored_slot(slot, false);
      const uint32_t step = std::exchange(previous, stored) - stored;
      const bool is_negative = static_cast<int32_t>(step) < 0;
      write_number(out, is_negative ? 0 - step : step, 6, is_negative ? 0x40 : 0);
    }
    previous = 0;
    for (const auto& [slot, range] : tables_.lifetimes) {
      write_number(out, stored_slot(slot, header_.has(GcHeader::ebp_frame)));
      write_number(out, distance(std::exchange(previous, range.start), range.start));
      write_number(out, distance(range.start, range.end));
    }
    return out.take();
  }

  void write_change(const PointerEvent& event, uint32_t gap) {
    if (gap >= 9 * 8) {
      code_and_number(change_code::long_skip, std::exchange(gap, 0));
    } else if (gap >= 8) {
      byte(change_code::skip_eights + (gap / 8) - 1);
      gap %= 8;
    }
    const auto write = [&](bool is_short, uint32_t short_code, uint8_t long_code) {
      if (!is_short && gap > 0) {
        byte(change_code::pop | gap);
      }
      if (event.interior) {
        byte(change_code::interior_prefix);
      }
      if (event.is_this) {
        byte(change_code::this_prefix);
      }
      is_short ? byte(short_code | gap) : code_and_number(long_code, event.count);
    };
    require(event.kind == Kind::register_live || event.kind == Kind::push_pointer || !(event.interior || event.is_this),
            "a kind of pointer for an entry that brings none to life");
    const bool has_short_count = event.count <= change_code::most_short_count;
    switch (event.kind) {
    case Kind::register_live:
    case Kind::register_dead:
      require(raw(event.reg) <= raw(edi), "a register that is not a general one");
      write(true, (event.kind == Kind::register_live ? change_code::register_live : 0U) | raw(event.reg) << 3, 0);
      break;
    case Kind::push_pointer:
      write(has_short_count, change_code::push_pointer | event.count << 3, change_code::long_push_pointer);
      break;
    case Kind::pop:
      require(event.count > 0, "a pop of nothing in an interruptible method");
      write(has_short_count, change_code::pop | event.count << 3, change_code::long_pop);
      break;
    case Kind::push: write(event.count == 1, change_code::push, change_code::long_push); break;
    case Kind::kill: write(false, 0, change_code::kill); break;
    default: require(false, "a table of calls for an interruptible method");
    }
  }

  /// Its place among the first `choices` callee-saved registers.
  uint32_t this_register(const PointerEvent& event, uint32_t gap, uint32_t choices) const {
    const auto index = static_cast<uint32_t>(std::ranges::find(callee_saved, event.reg) - callee_saved.begin());
    require(index < choices, "`this` in a register that calls do not preserve");
    require(gap == 0, "an offset for the register of `this`");
    return index;
  }

  void check_call(const CallSite& call, uint32_t register_count) const {
    require(call.registers >> register_count == 0, "a register that calls do not preserve, live at a call");
    require((call.interior_registers & ~call.registers) == 0 && (call.interior_arguments & ~call.arguments) == 0,
            "an interior pointer that is not live");
    require(call.arguments == 0 || call.listed_arguments.empty(), "both a mask and a list of a call's arguments");
  }

  void start_long_call(uint8_t code, const CallSite& call, uint32_t gap) {
    byte(code);
    byte(uint32_t{call.interior_registers} << 4 | call.registers);
    out_.write(gap);
  }

  void write_listed_arguments(const CallSite& call) {
    ByteWriter list;
    for (const uint32_t argument : call.listed_arguments) {
      write_number(list, argument);
    }
    out_.write(static_cast<uint32_t>(call.listed_arguments.size()));
    out_.write(static_cast<uint32_t>(list.size()));
    out_.append(list.bytes());
  }

  void write_ebp_event(const PointerEvent& event, uint32_t gap) {
    if (event.kind == Kind::this_register) {
      byte(0x10U << this_register(event, gap, 3));
      return;
    }
    require(event.kind == Kind::call && event.count == 0, "pushes, pops or changes in an EBP frame's table of calls");
    const CallSite& call = event.call;
    check_call(call, 3);
    const uint32_t registers = call.registers;
    const bool has_interior = call.interior_registers != 0 || call.interior_arguments != 0;
    const auto bytes = [&](auto... values) { (byte(values), ...); };
    if (!call.listed_arguments.empty()) {
      start_long_call(ebp_code::listed, call, gap);
      write_listed_arguments(call);
    } else if (!has_interior && gap > 0 && gap <= 0xf && call.arguments == 0) {
      byte(registers << 4 | gap);
    } else if (!has_interior && gap < ebp_code::medium_interior - ebp_code::small && call.arguments <= 0x1f) {
      bytes(ebp_code::small | gap, registers << 5 | call.arguments);
    } else if (!has_interior && gap <= 0x1ff && call.arguments <= 0xfff) {
      bytes(ebp_code::medium, call.arguments, (call.arguments >> 8) << 4 | (gap & 0xf), registers << 5 | gap >> 4);
    } else if (gap <= 0xff && call.arguments <= 0x1f) {
      bytes(ebp_code::medium_interior, gap, registers << 5 | call.arguments,
            uint32_t{call.interior_registers} << 5 | call.interior_arguments);
    } else {
      start_long_call(has_interior ? ebp_code::large_interior : ebp_code::large, call, gap);
      out_.write(call.arguments);
      if (has_interior) {
        out_.write(call.interior_arguments);
      }
    }
  }

  void write_esp_skip(uint32_t gap) {
    if (gap > esp_code::most_short_skip) {
      code_and_number(esp_code::skip, gap);
    } else if (gap > 0) {
      byte(esp_code::skip | gap);
    }
  }

  /// Skips what the next code, which can cover `most`, leaves over. Returns the rest.
  uint32_t skip_beyond(uint32_t gap, uint32_t most) {
    if (gap > most) {
      code_and_number(esp_code::skip, gap - most);
    }
    return std::min(gap, most);
  }

  void write_esp_event(const PointerEvent& event, uint32_t gap) {
    const uint32_t pop_gap = std::exchange(empty_pop_gap_, event.kind == Kind::pop && event.count == 0 ? gap : 0);
    if (event.kind == Kind::call) {
      write_esp_call(event, gap, pop_gap);
    } else if (event.kind == Kind::this_register) {
      byte(esp_code::this_register | this_register(event, gap, 4));
    } else if (event.kind == Kind::pop) {
      require(event.count <= 3, "a pop of more than three words that is not a call");
      if (event.count > 0 || gap > 0) {
        byte(esp_code::skip | event.count << 4 | skip_beyond(gap, esp_code::most_short_skip));
      }
    } else if (event.kind == Kind::push && event.count == 1) {
      byte(skip_beyond(gap, esp_code::long_push - 1));
    } else {
      require(event.kind == Kind::push, "changes between calls in a method that is not interruptible");
      skip_beyond(gap, 0);
      code_and_number(esp_code::long_push, event.count);
    }
  }

  void write_esp_call(const PointerEvent& event, uint32_t gap, uint32_t pop_gap) {
    const CallSite& call = event.call;
    check_call(call, 4);
    const CallPlan plan = plan_call(event, gap);
    const bool writes_short_skip = plan.skip > 0 && plan.skip <= esp_code::most_short_skip;
    require(pop_gap == 0 || writes_short_skip || !is_skip_of_call(pop_gap, event, gap, plan.code),
            "a call with nothing live where it would read as a skip to the next call");
    if (plan.code == esp_code::listed_call) {
      start_long_call(plan.code, call, gap);
      out_.write(event.count);
      write_listed_arguments(call);
      return;
    }
    write_esp_skip(plan.skip);
    require(call.interior_arguments >> 28 == 0, "an interior pointer beyond the 28th word of a mask");
    if (const uint32_t interior = call.interior_arguments << 4 | call.interior_registers; interior != 0) {
      code_and_number(esp_code::interior_prefix, interior);
    }
    byte(plan.code);
    if (plan.code >= esp_code::call) {
      number(event.count);
      number(call.arguments);
    } else if (plan.code >= esp_code::small_call) {
      const auto& distances = esp_code::small_call_distances;
      const auto index = static_cast<uint32_t>(std::ranges::find(distances, gap - plan.skip) - distances.begin());
      byte(index << 6 | event.count << 3 | call.arguments);
    }
  }

  const GcTables& tables_;
  const GcHeader& header_;
  const GcFormat& format_;
  ByteWriter out_;
  /// If the last entry was a pop of nothing, its distance.
  uint32_t empty_pop_gap_ = 0;
};

} // namespace

std::vector<uint8_t> encode_gc_tables(const GcTables& tables, const GcFormat& format) {
  return GcEncoder(tables, format).encode();
}

} // namespace r2rscope::x86
