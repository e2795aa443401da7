#include "arch/x86/gc_header_encoder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope::x86 {
namespace {

/// The codes that turn one header into another, in the JIT's order.
class Adjustments {
public:
  Adjustments(const ShortHeader& from, const ShortHeader& to, const GcFormat& format) {
    const uint32_t flips = from.flags ^ to.flags;
    add_number(argument_number, from, to);
    add_number(frame_number, from, to);
    if (from.epilogs != to.epilogs) {
      add(header_code::set_epilogs + to.epilogs);
    }
    add_flips(flips & ShortHeader::has_lifetimes);
    if (from.untracked != to.untracked) {
      add(to.untracked == ShortHeader::many_untracked ? header_code::many_untracked
                                                      : header_code::set_untracked + to.untracked);
    }
    add_number(epilog_number, from, to);
    add_number(prolog_number, from, to);
    add_flips(flips & GcHeader::all_flags);
    if (from.return_kind != to.return_kind) {
      add(header_code::second_set);
      add(to.return_kind);
    }
    add_flips(flips & ~(GcHeader::all_flags | ShortHeader::has_lifetimes));
    if (from.no_gc_regions != to.no_gc_regions) {
      add(header_code::second_set);
      add(header_code::set_no_gc_regions(format) + to.no_gc_regions);
    }
  }

  std::span<const uint8_t> codes() const { return std::span(codes_).first(size_); }

private:
  void add(uint32_t code) { codes_.at(size_++) = static_cast<uint8_t>(code); }

  void add_flips(uint32_t flips) {
    for (; flips != 0; flips &= flips - 1) {
      add(header_code::first_flip + static_cast<uint32_t>(std::countr_zero(flips)));
    }
  }

  void add_number(const HeaderNumber& number, const ShortHeader& from, const ShortHeader& to) {
    add_digits(number, from.*number.field, to.*number.field, number.most_set);
  }

  void add_digits(const HeaderNumber& number, uint32_t from, uint32_t to, uint32_t most_set) {
    if (from == to) {
      return;
    }
    if (to <= most_set) {
      add(number.set + to);
      return;
    }
    // The JIT could set a prolog size of 16 and then extend it, but does not.
    add_digits(number, from, to >> number.digit_bits, std::min(most_set, 15U));
    add(number.extend + (to & ((1U << number.digit_bits) - 1)));
  }

  std::array<uint8_t, 48> codes_{};
  size_t size_ = 0;
};

/// The JIT looks first among the headers with the right prolog size, and stops at one that is near enough.
const ShortHeader& nearest_common_header(const ShortHeader& header, const GcFormat& format) {
  const auto distance_from = [&](const ShortHeader& common) {
    return Adjustments(common, header, format).codes().size();
  };
  const auto alike = std::ranges::equal_range(common_headers(), header.prolog_size, {}, &ShortHeader::prolog_size);
  if (const auto* exact = std::ranges::find(alike, size_t{0}, distance_from); exact != alike.end()) {
    return *exact;
  }
  size_t near_enough = 1;
  for (const HeaderNumber& number : {frame_number, argument_number}) {
    near_enough += (header.*number.field > number.most_set ? 1U : 0U) + (header.*number.field > 32 ? 1U : 0U);
  }
  const ShortHeader* nearest = common_headers().data();
  size_t least = SIZE_MAX;
  const auto consider = [&](const ShortHeader& common) {
    if (least > near_enough && std::cmp_less(std::popcount(common.flags ^ header.flags), least)) {
      if (const size_t distance = distance_from(common); distance < least) {
        nearest = &common;
        least = distance;
      }
    }
  };
  std::ranges::for_each(alike, consider);
  std::ranges::for_each(common_headers(), consider);
  return *nearest;
}

} // namespace

void write_short_header(ByteWriter& out, const ShortHeader& header, const GcFormat& format) {
  const ShortHeader& common = nearest_common_header(header, format);
  const Adjustments adjustments(common, header, format);
  auto last = static_cast<uint8_t>(&common - common_headers().data());
  for (const uint8_t code : adjustments.codes()) {
    out.byte(std::exchange(last, code) | more_bytes);
  }
  out.byte(last);
}

} // namespace r2rscope::x86
