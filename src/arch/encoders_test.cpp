// Encoding and then decoding gives back any valid value, and what a format cannot hold is refused.

#include "arch/x64/unwind_info.h"
#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/packed_gc_info.h"

#include "support/inputs.h"

#include <random>

namespace r2rscope::test {
namespace {

using testing::HasSubstr;

class Dice {
public:
  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(engine_() % limit); }
  bool flip() { return below(2) == 0; }
  /// Each width is as likely as another.
  uint32_t wide(uint32_t bits) { return static_cast<uint32_t>(engine_() & ((uint64_t{1} << below(bits + 1)) - 1)); }
  int32_t offset(int32_t unit) { return static_cast<int32_t>(wide(27)) * (flip() ? unit : -unit); }

private:
  std::mt19937 engine_{6}; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

Variable any_variable(Dice& dice, const DebugFormat& format, int32_t unit) {
  Variable variable{static_cast<int32_t>(dice.wide(12)) - format.variable_bias, dice.wide(30)};
  const bool call_result = is_call_result(variable.number, format);
  variable.end = variable.start + (call_result ? 1 : dice.wide(30));
  variable.call_il = call_result ? dice.wide(32) : 0;
  Location& location = variable.location;
  location.kind = static_cast<LocationKind>(dice.below(11));
  for (const char operand : location_operands(location.kind)) {
    switch (operand) {
    case 'r': location.reg = dice.wide(7); break;
    case 's': location.second_reg = dice.wide(7); break;
    case 'b': location.base = dice.wide(7); break;
    default: location.offset = dice.offset(unit);
    }
  }
  return variable;
}

TEST(Encoders, DebugInfoOfEveryVersion) {
  Dice dice;
  for (int round = 0; round < 2000; ++round) {
    const DebugFormat format = features_of({static_cast<uint16_t>(14 + dice.below(10)), 0}).debug;
    const int32_t unit = dice.flip() ? 4 : 1;
    const uint32_t sources = std::to_array<uint32_t>({0x1f, 0, 0x12, 0x32}).at(format.packed_flag_bits);
    DebugInfo info;
    for (uint32_t count = dice.wide(4), native = 0; count > 0; --count) {
      info.bounds.push_back(
          {native += dice.wide(26), static_cast<int32_t>(dice.wide(30)) - 3, dice.below(64) & sources});
    }
    info.bounds_padding = format.packed_flag_bits > 0 && !info.bounds.empty() ? dice.wide(6) : 0;
    for (uint32_t count = dice.wide(4); count > 0; --count) {
      info.variables.push_back(any_variable(dice, format, unit));
    }
    const std::vector<uint8_t> blob = encode_debug_info(info, format, unit);
    DebugInfo back;
    decode_debug_info(Bytes(blob), format, unit, back);
    ASSERT_TRUE(back == info && back.size == blob.size()) << round;
  }
}

TEST(Encoders, DebugInfoRefusesWhatItCannotHold) {
  const auto refusal = [](const DebugInfo& info, int32_t unit) {
    return error_of([&] { encode_debug_info(info, features_of({16, 0}).debug, unit); });
  };
  const auto on_stack = [](int32_t offset) {
    return DebugInfo{.variables = {{.location = {.kind = LocationKind::stack, .offset = offset}}}};
  };
  EXPECT_THAT(refusal(on_stack(-6), 4), HasSubstr("stack offset -6 in units of 4"));
  EXPECT_THAT(refusal(on_stack(INT32_MIN), 1), HasSubstr("stack offset"));
  EXPECT_THAT(refusal({.bounds = {{.source = Bound::async}}}, 1), HasSubstr("source flags 0x20"));
  EXPECT_THAT(refusal({.variables = {{.number = -5}}}, 1), HasSubstr("variable -5"));
}

constexpr GcEncoding wide_encoding{.stack_pointer = Register{4},
                                   .frame_register = [](uint32_t stored) { return make_register(stored ^ 5); }};
constexpr GcEncoding narrow_encoding{.code_unit = 2,
                                     .slot_unit = 4,
                                     .stack_pointer = Register{13},
                                     .frame_register = wide_encoding.frame_register,
                                     .has_fixed_frame_size = true,
                                     .frame_register_base = 1,
                                     .register_delta_base = 1};

PackedGcHeader any_fat_header(Dice& dice, const GcEncoding& encoding, const GcFormat& format) {
  const auto slot = [&] { return dice.flip() ? std::optional(dice.offset(encoding.slot_unit)) : std::nullopt; };
  const auto size_if = [&](bool wanted) {
    return wanted ? std::optional((dice.wide(12) + 1) * encoding.code_unit) : std::nullopt;
  };
  PackedGcHeader header{.is_vararg = dice.flip(),
                        .leaf_or_tail_calls = dice.flip(),
                        .security_object = slot(),
                        .gs_cookie = slot(),
                        .psp_sym = slot(),
                        .context_kind = static_cast<PackedGcHeader::Context>(dice.below(4)),
                        .edit_and_continue_size = size_if(dice.flip()),
                        .reverse_pinvoke_frame = format.has_reverse_pinvoke ? slot() : std::nullopt,
                        .outgoing_area = dice.wide(12) * encoding.slot_unit};
  const bool has_context = header.context_kind != PackedGcHeader::Context::none;
  header.context = has_context ? dice.offset(encoding.slot_unit) : 0;
  header.prolog_size = size_if(has_context || header.security_object || header.gs_cookie);
  header.epilog_size = size_if(header.gs_cookie.has_value());
  header.fixed_frame_size = size_if(encoding.has_fixed_frame_size && header.edit_and_continue_size);
  return header;
}

/// Returns how many are tracked.
uint32_t add_any_slots(Dice& dice, const GcEncoding& encoding, GcInfo& info) {
  for (uint32_t reg = 0, flagged = dice.wide(4); (reg += dice.wide(4) + 1) < 32;) {
    info.slots.push_back({.reg = make_register(reg), .interior = reg < flagged});
  }
  uint32_t tracked = 0;
  for (const bool untracked : {false, true}) {
    tracked = static_cast<uint32_t>(info.slots.size());
    int32_t offset = dice.offset(encoding.slot_unit);
    const uint32_t count = dice.wide(7);
    const uint32_t pinned = dice.wide(2);
    for (uint32_t index = 0; index < count; ++index) {
      const uint32_t base = dice.below(3);
      const Register reg = std::array{Register::none, encoding.stack_pointer, info.frame_register}.at(base);
      offset += static_cast<int32_t>(dice.wide(8) * encoding.slot_unit);
      info.slots.push_back({static_cast<GcSlot::Base>(base), reg, offset, false, index < pinned, untracked});
    }
  }
  return tracked;
}

void add_any_safepoints(Dice& dice, uint32_t tracked, uint32_t unit, GcInfo& info) {
  std::vector<uint32_t> live;
  for (uint32_t count = dice.wide(5); count > 0; --count) {
    if (dice.below(3) == 0) {
      live.clear();
      for (uint32_t slot = dice.wide(6), gap_bits = dice.below(6); slot < tracked; slot += dice.wide(gap_bits) + 1) {
        live.push_back(slot);
      }
    }
    info.safepoints.push_back({(info.code_length += (dice.wide(5) + 1) * unit),
                               static_cast<uint32_t>(info.live_slots.size()), static_cast<uint32_t>(live.size())});
    info.live_slots.insert(info.live_slots.end(), live.begin(), live.end());
  }
}

void add_any_ranges(Dice& dice, uint32_t tracked, uint32_t unit, GcInfo& info) {
  std::vector<bool> live(tracked);
  for (uint32_t count = dice.wide(3); count > 0; --count) {
    const uint32_t start = info.code_length + (dice.wide(7) * unit);
    info.code_length = start + ((dice.wide(9) + 1) * unit);
    info.interruptible.push_back({start, info.code_length});
    for (uint32_t offset = start; tracked > 0 && offset < info.code_length; offset += (dice.wide(7) + 1) * unit) {
      for (uint32_t slot = dice.below(tracked); slot < tracked; slot += dice.wide(7) + 1) {
        live[slot].flip();
        info.transitions.push_back({offset, slot, live[slot]});
      }
    }
  }
}

GcInfo any_gc_info(Dice& dice, const GcEncoding& encoding, bool is_slim) {
  GcInfo info;
  info.frame_register = dice.flip() ? Register::none : make_register(is_slim ? 5 : dice.below(32));
  const uint32_t tracked = add_any_slots(dice, encoding, info);
  add_any_safepoints(dice, tracked, encoding.code_unit, info);
  if (!is_slim) {
    add_any_ranges(dice, tracked, encoding.code_unit, info);
  }
  info.code_length += encoding.code_unit;
  return info;
}

TEST(Encoders, PackedGcInfoOfEveryVersion) {
  Dice dice;
  int shared = 0;
  for (int round = 0; round < 1000; ++round) {
    const GcEncoding& encoding = dice.flip() ? wide_encoding : narrow_encoding;
    const GcFormat format = gc_format(static_cast<uint8_t>(1 + dice.below(5)));
    PackedGcHeader header = dice.flip() ? PackedGcHeader{.is_slim = true} : any_fat_header(dice, encoding, format);
    header.return_kind = format.has_return_kind ? std::optional(dice.below(header.is_slim ? 4 : 16)) : std::nullopt;
    const GcInfo info = any_gc_info(dice, encoding, header.is_slim);

    // The second time, shared vectors are asked for in the opposite order.
    for (const bool has_order : {false, true}) {
      const std::vector<uint8_t> blob = encode_packed_gc_info(header, info, encoding, format);
      GcInfo back;
      const PackedGcHeader decoded = decode_packed_gc_info(Bytes(blob), encoding, format, back);
      if (!has_order || decoded.vector_order.empty()) {
        header.vector_order = decoded.vector_order;
      }
      ASSERT_TRUE(decoded == header && same_packed_gc_info(back, info) && back.size == blob.size()) << round;
      std::ranges::reverse(header.vector_order);
      shared += has_order && header.vector_order.size() > 1 ? 1 : 0;
    }
  }
  EXPECT_GT(shared, 50);
}

TEST(Encoders, PackedGcInfoRefusesWhatItCannotHold) {
  const auto refusal = [](const PackedGcHeader& header, const GcInfo& info, uint8_t version = 4) {
    return error_of([&] { encode_packed_gc_info(header, info, wide_encoding, gc_format(version)); });
  };
  EXPECT_THAT(refusal({.return_kind = 1}, {}, 1), HasSubstr("return kind in this version"));
  EXPECT_THAT(refusal({.reverse_pinvoke_frame = 8}, {}, 1), HasSubstr("reverse P/Invoke"));
  EXPECT_THAT(refusal({.is_slim = true, .is_vararg = true}, {}), HasSubstr("slim header"));
  EXPECT_THAT(refusal({.psp_sym = 4}, {}), HasSubstr("4 in units of 8"));
  EXPECT_THAT(refusal({}, {.slots = {{.reg = Register{3}}, {.reg = Register{1}}}}), HasSubstr("slots out of order"));
  EXPECT_THAT(refusal({}, {.code_length = 8, .safepoints = {{9}}}), HasSubstr("safepoint outside"));
  EXPECT_THAT(refusal({}, {.slots = {{.reg = Register{3}}}, .transitions = {{0, 0, true}}}), HasSubstr("transition"));
}

TEST(Encoders, X64UnwindInfo) {
  using x64::UnwindOp;
  // By operation: the bits of its value, and their unit.
  constexpr auto bits = std::to_array<uint32_t>({0, 16, 0, 0, 16, 32, 16, 32, 16, 32, 0, 28});
  constexpr auto units = std::to_array<uint32_t>({1, 8, 1, 1, 8, 1, 1, 1, 16, 1, 1, 16});
  Dice dice;
  const auto byte = [&](uint32_t limit) { return static_cast<uint8_t>(dice.below(limit)); };
  for (int round = 0; round < 1000; ++round) {
    x64::UnwindInfo info{.flags = byte(8), .prolog_size = byte(256), .frame_register = byte(16)};
    info.frame_offset = byte(256) & 0xf0;
    for (uint32_t count = dice.wide(5); count > 0; --count) {
      const uint8_t op = byte(12);
      const uint8_t operand = byte(16);
      const bool is_small = UnwindOp{op} == UnwindOp::allocate_small;
      info.operations.push_back(
          {byte(256), UnwindOp{op}, operand, is_small ? (operand + 1U) * 8 : dice.wide(bits.at(op)) * units.at(op)});
    }
    if (info.flags >= x64::UnwindInfo::chained_flag) {
      info.parent = x64::RuntimeFunction{Rva{dice.wide(32)}, Rva{dice.wide(32)}, Rva{dice.wide(32)}};
    } else if (info.flags != 0) {
      info.personality = Rva{dice.wide(32)};
    }
    ASSERT_TRUE(x64::decode_unwind_info(Blob(x64::encode_unwind_info(info))) == info) << round;
  }
  const auto refusal = [](const x64::UnwindInfo& info) { return error_of([&] { x64::encode_unwind_info(info); }); };
  EXPECT_THAT(refusal({.operations = {{4, UnwindOp::save_xmm, 6, 24}}}), HasSubstr("cannot hold the value 24"));
  EXPECT_THAT(refusal({.flags = 3}), HasSubstr("personality"));
}

} // namespace
} // namespace r2rscope::test
