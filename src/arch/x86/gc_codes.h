#pragma once

// The opcodes and tables that the decoder and the encoder of x86 GC info share.

#include "arch/x86/gc_tables.h"

#include <array>
#include <cstdint>
#include <span>

namespace r2rscope::x86 {

/// In a number or a header, another byte follows.
constexpr uint8_t more_bytes = 0x80;
constexpr uint8_t end_of_table = 0xff;
/// The low bits of a slot's stored offset.
constexpr uint32_t interior_bit = 1;
constexpr uint32_t pinned_bit = 2;

/// In the order of their bits in masks.
constexpr std::array<Register, 4> callee_saved{edi, esi, ebx, ebp};

/// The part of a header that one byte picks from a table and further bytes adjust.
struct ShortHeader {
  /// Beside GcHeader's flags: what is stored after the header.
  static constexpr uint32_t has_lifetimes = 1U << 11;
  static constexpr uint32_t has_gs_cookie = 1U << 15;
  static constexpr uint32_t is_synchronized = 1U << 16;
  static constexpr uint32_t has_reverse_pinvoke = 1U << 19;
  /// Counts this large are stored after the header.
  static constexpr uint32_t many_untracked = 4;
  static constexpr uint32_t many_no_gc_regions = 5;
  static constexpr uint32_t most_epilogs = 4;
  static constexpr uint32_t async_bit = 4;

  uint32_t prolog_size = 0;
  uint32_t epilog_size = 0;
  /// Twice their count, plus 1 if the only one ends the method.
  uint32_t epilogs = 0;
  uint32_t argument_words = 0;
  uint32_t frame_words = 0;
  uint32_t untracked = 0;
  uint32_t flags = 0;
  /// With `async_bit`.
  uint32_t return_kind = 0;
  uint32_t no_gc_regions = 0;

  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  /// Whether the size of the slot tables is stored, for the runtime to skip them.
  bool has_table_size() const { return untracked == many_untracked || has(has_lifetimes) || no_gc_regions > 0; }
};

/// Sorted by the size of the prolog.
const std::array<ShortHeader, 128>& common_headers();

/// A field that one opcode sets to a small value, and others extend by a digit each.
struct HeaderNumber {
  uint32_t ShortHeader::* field = nullptr;
  uint8_t set = 0;
  uint8_t most_set = 0;
  uint8_t extend = 0;
  uint8_t digit_bits = 0;
  uint32_t most = 0;
};

constexpr HeaderNumber frame_number{&ShortHeader::frame_words, 0x00, 7, 0x50, 4, UINT32_MAX};
constexpr HeaderNumber argument_number{&ShortHeader::argument_words, 0x08, 8, 0x60, 4, UINT16_MAX};
constexpr HeaderNumber prolog_number{&ShortHeader::prolog_size, 0x11, 16, 0x70, 3, UINT8_MAX};
constexpr HeaderNumber epilog_number{&ShortHeader::epilog_size, 0x22, 10, 0x78, 3, UINT8_MAX};

namespace header_code {
constexpr uint8_t set_epilogs = 0x2d;
constexpr uint8_t set_untracked = 0x37;
constexpr uint8_t first_flip = 0x3b;
constexpr uint8_t many_untracked = 0x47;
constexpr uint8_t flip_reverse_pinvoke = 0x4e;
/// The next byte is a return kind or, after those, a count of no-GC regions.
constexpr uint8_t second_set = 0x4f;
constexpr uint8_t set_no_gc_regions(const GcFormat& format) { return format.x86_async_flag ? 8 : 4; }
} // namespace header_code

/// The table of an interruptible method. The short codes end in three bits of distance from the entry before.
namespace change_code {
constexpr uint8_t register_live = 0x40;
constexpr uint8_t push_pointer = 0x80;
constexpr uint8_t push = 0xb0;
constexpr uint8_t long_skip = 0xb8;
constexpr uint8_t this_prefix = 0xbc;
constexpr uint8_t interior_prefix = 0xbf;
/// A pop of nothing only skips.
constexpr uint8_t pop = 0xc0;
constexpr uint8_t skip_eights = 0xf0;
constexpr uint8_t long_push_pointer = 0xf8;
constexpr uint8_t long_push = 0xf9;
constexpr uint8_t long_pop = 0xfc;
constexpr uint8_t kill = 0xfd;
constexpr uint32_t most_short_count = 5;
} // namespace change_code

/// The table of calls in an EBP frame.
namespace ebp_code {
constexpr uint8_t small = 0x80;
constexpr uint8_t medium_interior = 0xf9;
constexpr uint8_t large_interior = 0xfa;
constexpr uint8_t listed = 0xfb;
constexpr uint8_t medium = 0xfd;
constexpr uint8_t large = 0xfe;
} // namespace ebp_code

/// The table of calls, pushes and pops in other frames.
namespace esp_code {
constexpr uint8_t long_push = 0x20;
/// With a count and a distance in its low bits, it is a pop.
constexpr uint8_t skip = 0x40;
constexpr uint8_t common_call = 0x80;
constexpr uint8_t small_call = 0xd0;
constexpr uint8_t call = 0xe0;
constexpr uint8_t interior_prefix = 0xf0;
constexpr uint8_t this_register = 0xf4;
constexpr uint8_t listed_call = 0xf8;
constexpr uint32_t most_short_skip = 15;
constexpr std::array<uint32_t, 4> small_call_distances{6, 8, 10, 12};
} // namespace esp_code

struct CommonCall {
  uint8_t distance = 0;
  uint8_t registers = 0;
  uint8_t popped = 0;
};

const std::array<CommonCall, 80>& common_calls();

/// How the JIT stores a call outside an EBP frame: a skip, and then a code that covers the rest of the distance.
struct CallPlan {
  uint32_t skip = 0;
  uint8_t code = 0;
};

CallPlan plan_call(const PointerEvent& event, uint32_t distance);

/// A short skip and a pop of nothing are one code. It is a skip if the JIT needed one to reach the call that follows,
/// `call_gap` bytes later and stored as `code`.
inline bool is_skip_of_call(uint32_t pop_gap, const PointerEvent& call, uint32_t call_gap, uint8_t code) {
  const CallPlan plan = plan_call(call, pop_gap + call_gap);
  return plan.code == code && plan.skip == pop_gap && plan.skip <= esp_code::most_short_skip;
}

} // namespace r2rscope::x86
