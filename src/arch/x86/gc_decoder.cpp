#include "arch/x86/gc_codes.h"
#include "arch/x86/gc_tables.h"
#include "base/readers.h"

#include <bit>
#include <utility>

namespace r2rscope::x86 {
namespace {

/// Seven bits a byte, most significant first. The first byte gives only its `first_bits`.
uint32_t read_number(ByteReader& in, uint8_t first_bits = 0x7f) {
  uint8_t byte = in.byte();
  uint32_t value = byte & first_bits;
  for (unsigned size = 1; (byte & more_bytes) != 0; ++size) {
    if (size == 5 || value > UINT32_MAX >> 7) {
      in.fail("has a number wider than 32 bits");
    }
    byte = in.byte();
    value = value << 7 | (byte & 0x7fU);
  }
  return value;
}

class GcDecoder {
public:
  GcDecoder(Bytes blob, const GcFormat& format, GcTables& tables) : in_(blob), format_(format), tables_(tables) {}

  size_t decode() {
    tables_.code_length = number();
    read_header_and_slots(read_short_header());
    tables_.events.clear();
    if (tables_.header.has(GcHeader::interruptible)) {
      read_changes();
    } else if (tables_.header.has(GcHeader::ebp_frame)) {
      read_ebp_calls();
    } else {
      read_esp_calls();
    }
    return in_.position();
  }

private:
  using Kind = PointerEvent::Kind;

  uint32_t number() { return read_number(in_); }

  /// Two's complement.
  uint32_t signed_number() {
    const bool is_negative = (in_.peek() & 0x40) != 0;
    const uint32_t magnitude = read_number(in_, 0x3f);
    return is_negative ? 0 - magnitude : magnitude;
  }

  uint32_t advance(uint32_t offset, uint32_t distance) const {
    if (uint64_t{offset} + distance > tables_.code_length) {
      in_.fail("has an offset past the end of its ", tables_.code_length, " bytes of code");
    }
    return offset + distance;
  }

  [[noreturn]] void fail_code(std::string_view part, uint8_t code) const {
    in_.bytes().fail(in_.position() - 1, "has the ", part, " code ", Hex{code, 2}, ", which version ", format_.version,
                     " lacks");
  }

  ShortHeader read_short_header() {
    uint8_t byte = in_.byte();
    ShortHeader header = common_headers()[byte & 0x7fU];
    while ((byte & more_bytes) != 0) {
      byte = in_.byte();
      if ((byte & 0x7f) == header_code::second_set && format_.has_reverse_pinvoke) {
        byte = in_.byte();
        adjust_by_second_set(header, byte & 0x7f);
      } else {
        adjust(header, byte & 0x7f);
      }
    }
    return header;
  }

  void adjust(ShortHeader& header, uint8_t code) const {
    using namespace header_code;
    if (code < set_epilogs || code > second_set) {
      adjust_number(header, code);
    } else if (code < set_untracked) {
      header.epilogs = code - uint32_t{set_epilogs};
    } else if (code < first_flip) {
      header.untracked = code - uint32_t{set_untracked};
    } else if (code == many_untracked) {
      header.untracked = ShortHeader::many_untracked;
    } else if (code < flip_reverse_pinvoke || format_.has_reverse_pinvoke) {
      header.flags ^= 1U << (code - first_flip);
    } else {
      fail_code("header", code);
    }
  }

  void adjust_number(ShortHeader& header, uint32_t code) const {
    for (const HeaderNumber& each : {frame_number, argument_number, prolog_number, epilog_number}) {
      uint32_t& value = header.*each.field;
      if (code - each.set <= each.most_set) {
        value = code - each.set;
      } else if ((code - each.extend) >> each.digit_bits == 0) {
        if (value > each.most >> each.digit_bits) {
          in_.fail("has a header field larger than ", each.most);
        }
        value = value << each.digit_bits | (code - each.extend);
      }
    }
  }

  void adjust_by_second_set(ShortHeader& header, uint8_t code) const {
    const uint32_t regions = header_code::set_no_gc_regions(format_);
    if (code < regions) {
      header.return_kind = code;
    } else if (format_.x86_no_gc_regions && code - regions <= ShortHeader::many_no_gc_regions) {
      header.no_gc_regions = code - regions;
    } else {
      fail_code("second header", code);
    }
  }

  void read_header_and_slots(const ShortHeader& stored) {
    GcHeader& header = tables_.header;
    header = {.flags = stored.flags & GcHeader::all_flags,
              .prolog_size = static_cast<uint8_t>(stored.prolog_size),
              .epilog_size = static_cast<uint8_t>(stored.epilog_size),
              .epilog_at_end = stored.epilogs % 2 == 1,
              .return_kind = static_cast<ReturnKind>(stored.return_kind & ~ShortHeader::async_bit),
              .is_async = (stored.return_kind & ShortHeader::async_bit) != 0,
              .argument_words = static_cast<uint16_t>(stored.argument_words),
              .frame_words = stored.frame_words};
    const uint32_t untracked = stored.untracked == ShortHeader::many_untracked ? number() : stored.untracked;
    const uint32_t lifetimes = stored.has(ShortHeader::has_lifetimes) ? number() : 0;
    if (stored.has(ShortHeader::has_gs_cookie)) {
      header.gs_cookie = number();
    }
    if (stored.has(ShortHeader::is_synchronized)) {
      header.synchronized = OffsetRange{number(), number()};
    }
    if (stored.has(ShortHeader::has_reverse_pinvoke)) {
      header.reverse_pinvoke_frame = number();
    }
    const uint32_t regions = stored.no_gc_regions == ShortHeader::many_no_gc_regions ? number() : stored.no_gc_regions;
    read_epilogs(stored.epilogs / 2);

    const uint32_t stated_size = stored.has_table_size() ? number() : 0;
    const size_t start = in_.position();
    read_no_gc_regions(regions);
    read_untracked(untracked);
    read_lifetimes(lifetimes);
    if (stated_size != 0 && stated_size != in_.position() - start) {
      in_.fail("says that its slot tables have ", stated_size, " bytes, but they have ", in_.position() - start);
    }
  }

  void read_epilogs(uint32_t count) {
    const GcHeader& header = tables_.header;
    if (header.epilog_at_end && count != 1) {
      in_.fail("says that its only epilog ends the method, but has ", count);
    }
    tables_.epilogs.clear();
    for (uint32_t start = 0; tables_.epilogs.size() < count;) {
      start = advance(start, header.epilog_at_end ? tables_.code_length - header.epilog_size : number());
      advance(start, header.epilog_size);
      tables_.epilogs.push_back(start);
    }
  }

  void read_no_gc_regions(uint32_t count) {
    tables_.no_gc_regions.resize(in_.checked_count(count));
    for (OffsetRange& region : tables_.no_gc_regions) {
      region.start = number();
      region.end = advance(region.start, number());
    }
  }

  static FrameSlot slot_of(uint32_t stored, bool counts_down) {
    const uint32_t offset = stored & ~(interior_bit | pinned_bit);
    return {static_cast<int32_t>(counts_down ? 0 - offset : offset), (stored & interior_bit) != 0,
            (stored & pinned_bit) != 0};
  }

  void read_untracked(uint32_t count) {
    tables_.untracked.resize(in_.checked_count(count));
    uint32_t stored = 0;
    for (FrameSlot& slot : tables_.untracked) {
      stored -= signed_number();
      slot = slot_of(stored, false);
    }
  }

  void read_lifetimes(uint32_t count) {
    tables_.lifetimes.resize(in_.checked_count(count));
    uint32_t start = 0;
    for (Lifetime& lifetime : tables_.lifetimes) {
      lifetime.slot = slot_of(number(), tables_.header.has(GcHeader::ebp_frame));
      start = advance(start, number());
      lifetime.range = {start, advance(start, number())};
    }
  }

  void skip(uint32_t distance) { offset_ = advance(offset_, distance); }

  PointerEvent& add(Kind kind, uint32_t distance, uint32_t count = 0) {
    skip(distance);
    PointerEvent& event = tables_.events.emplace_back();
    event.offset = offset_;
    event.kind = kind;
    event.count = count;
    return event;
  }

  void add_pop(uint32_t distance, uint32_t count) {
    skip(distance);
    if (count > 0) {
      add(Kind::pop, 0, count);
    }
  }

  void read_changes() {
    bool interior = false;
    bool is_this = false;
    const auto apply_prefixes = [&](PointerEvent& event) {
      event.interior = std::exchange(interior, false) && event.kind != Kind::register_dead;
      event.is_this = std::exchange(is_this, false) && event.kind != Kind::register_dead;
    };
    for (uint8_t code = in_.byte(); code != end_of_table; code = in_.byte()) {
      const uint32_t distance = code & 7U;
      const uint32_t operand = (code >> 3) & 7U;
      if (code < change_code::push_pointer) {
        PointerEvent& event =
            add(code < change_code::register_live ? Kind::register_dead : Kind::register_live, distance);
        event.reg = make_register(operand);
        apply_prefixes(event);
      } else if (code < change_code::push) {
        apply_prefixes(add(Kind::push_pointer, distance, operand));
      } else if (code < change_code::long_skip) {
        add(Kind::push, distance, 1);
      } else if (operand <= change_code::most_short_count) {
        add_pop(distance, operand);
      } else if (code - distance == change_code::skip_eights) {
        skip((distance + 1) * 8);
      } else {
        switch (code) {
        case change_code::long_skip: skip(number()); break;
        case change_code::this_prefix: is_this = true; break;
        case change_code::interior_prefix: interior = true; break;
        case change_code::long_push_pointer: apply_prefixes(add(Kind::push_pointer, 0, number())); break;
        case change_code::long_push: add(Kind::push, 0, number()); break;
        case change_code::long_pop: add_pop(0, number()); break;
        case change_code::kill: add(Kind::kill, 0, number()); break;
        default: fail_code("pointer table", code);
        }
      }
    }
  }

  /// The runtime ignores an interior bit whose pointer is not live.
  PointerEvent& add_call(uint32_t distance, uint32_t registers, uint32_t arguments, uint32_t interior_registers = 0,
                         uint32_t interior_arguments = 0) {
    PointerEvent& event = add(Kind::call, distance);
    event.call.registers = static_cast<uint8_t>(registers);
    event.call.interior_registers = static_cast<uint8_t>(interior_registers & registers);
    event.call.arguments = arguments;
    event.call.interior_arguments = interior_arguments & arguments;
    return event;
  }

  void add_this_register(size_t index) {
    const uint32_t offset = tables_.events.empty() ? 0 : tables_.events.back().offset;
    tables_.events.push_back({.offset = offset, .kind = Kind::this_register, .reg = callee_saved.at(index)});
  }

  void read_listed_arguments(CallSite& call) {
    const auto count = in_.read<uint32_t>();
    ByteReader list(in_.take(in_.read<uint32_t>()));
    call.listed_arguments.resize(list.checked_count(count));
    for (uint32_t& argument : call.listed_arguments) {
      argument = read_number(list);
    }
  }

  void read_ebp_calls() {
    for (uint8_t code = in_.byte(); code != end_of_table; code = in_.byte()) {
      if (code >= ebp_code::medium_interior && code != 0xfc) {
        read_long_ebp_call(code);
      } else if (code >= ebp_code::small) {
        const uint32_t live = in_.byte();
        add_call(code & 0x7fU, live >> 5, live & 0x1f);
      } else if ((code & 0xf) != 0) {
        add_call(code & 0xfU, code >> 4U, 0);
      } else if (std::has_single_bit(code)) {
        add_this_register(static_cast<size_t>(std::countr_zero(code)) - 4);
      } else {
        fail_code("pointer table", code);
      }
    }
  }

  void read_long_ebp_call(uint8_t code) {
    const uint32_t first = in_.byte();
    if (code == ebp_code::medium || code == ebp_code::medium_interior) {
      const uint32_t second = in_.byte();
      const uint32_t third = in_.byte();
      if (code == ebp_code::medium) {
        add_call((second & 0xf) | (third & 0x1f) << 4, third >> 5, first | (second & 0xf0) << 4);
      } else {
        add_call(first, second >> 5, second & 0x1f, third >> 5, third & 0x1f);
      }
      return;
    }
    const auto distance = in_.read<uint32_t>();
    const uint32_t arguments = code == ebp_code::listed ? 0 : in_.read<uint32_t>();
    const uint32_t interior = code == ebp_code::large_interior ? in_.read<uint32_t>() : 0;
    PointerEvent& event = add_call(distance, first & 7, arguments, first >> 4, interior);
    if (code == ebp_code::listed) {
      read_listed_arguments(event.call);
    }
  }

  void read_esp_calls() {
    uint32_t interior = 0;
    for (uint8_t code = in_.byte(); code != end_of_table; code = in_.byte()) {
      const uint32_t prefix = std::exchange(interior, 0);
      if (code < esp_code::long_push) {
        add(Kind::push, code, 1);
      } else if (code == esp_code::long_push) {
        add(Kind::push, 0, number());
      } else if (code == esp_code::skip) {
        skip(number());
      } else if (code > esp_code::skip && code < esp_code::common_call) {
        add(Kind::pop, code & 0xfU, (code >> 4) & 3U);
      } else if (code == esp_code::interior_prefix) {
        interior = number();
      } else if ((code & ~3) == esp_code::this_register) {
        add_this_register(code & 3U);
      } else {
        read_esp_call(code, prefix);
        drop_skip_of_call(code);
      }
    }
  }

  void read_esp_call(uint8_t code, uint32_t interior) {
    const auto add_popping = [&](uint32_t distance, uint32_t registers, uint32_t popped, uint32_t arguments) {
      add_call(distance, registers, arguments, interior & 0xf, interior >> 4).count = popped;
    };
    if (code >= esp_code::common_call && code < esp_code::small_call) {
      const CommonCall& common = common_calls()[code - size_t{esp_code::common_call}];
      add_popping(common.distance, common.registers, common.popped, 0);
    } else if ((code & 0xf0) == esp_code::small_call) {
      const uint32_t rest = in_.byte();
      add_popping(esp_code::small_call_distances[rest >> 6], code & 0xfU, (rest >> 3) & 7, rest & 7);
    } else if ((code & 0xf0) == esp_code::call) {
      const uint32_t popped = number();
      add_popping(0, code & 0xfU, popped, number());
    } else if (code == esp_code::listed_call) {
      const uint32_t registers = in_.byte();
      PointerEvent& event = add_call(in_.read<uint32_t>(), registers & 0xf, 0, registers >> 4);
      event.count = in_.read<uint32_t>();
      read_listed_arguments(event.call);
    } else {
      fail_code("pointer table", code);
    }
  }

  void drop_skip_of_call(uint8_t code) {
    std::vector<PointerEvent>& events = tables_.events;
    if (events.size() < 2) {
      return;
    }
    const auto pop = events.end() - 2;
    if (pop->kind == Kind::pop && pop->count == 0) {
      const uint32_t start = pop == events.begin() ? 0 : (pop - 1)->offset;
      if (is_skip_of_call(pop->offset - start, events.back(), offset_ - pop->offset, code)) {
        events.erase(pop);
      }
    }
  }

  ByteReader in_;
  const GcFormat& format_;
  GcTables& tables_;
  /// Of the code that the pointer table has reached.
  uint32_t offset_ = 0;
};

} // namespace

uint32_t gc_code_length(Bytes blob) {
  ByteReader in(blob);
  return read_number(in);
}

size_t decode_gc_tables(Bytes blob, const GcFormat& format, GcTables& tables) {
  return GcDecoder(blob, format, tables).decode();
}

} // namespace r2rscope::x86
