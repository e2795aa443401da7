#include "arch/arm/xdata.h"
#include "arch/arm32/arm32.h"
#include "arch/arm32/unwind_ops.h"
#include "arch/arm64/arm64.h"
#include "arch/arm64/unwind_ops.h"
#include "base/writers.h"
#include "support/inputs.h"

#include <array>
#include <random>

namespace r2rscope::arm {
namespace {

using test::Blob;
using test::error_of;
using testing::ElementsAre;
using testing::HasSubstr;

Xdata random_xdata(std::mt19937& random, const XdataFormat& format) {
  const auto below = [&](uint64_t limit) { return static_cast<uint32_t>(random() % limit); };
  Xdata xdata{.function_size = below(1 << 18) * format.code_unit,
              .is_fragment = format.has_thumb_fields && below(2) == 0};
  uint32_t bytes = 0;
  uint32_t within_reach = 0;
  for (uint32_t count = 1 + below(below(4) == 0 ? 200 : 8); count > 0 || bytes % 4 != 0; count -= count > 0 ? 1 : 0) {
    const auto index = static_cast<uint8_t>(below(format.ops.size()));
    const OpFormat& op = format.ops[index];
    xdata.operations.push_back({index, static_cast<uint16_t>(below(1U << op.register_bits)),
                                (below(1U << op.value_bits) + op.bias) * op.unit});
    within_reach += bytes < 256 ? 1 : 0;
    bytes += op.size;
  }
  if (below(4) == 0) {
    xdata.final_epilog = 0;
  }
  for (uint32_t count = xdata.final_epilog ? 0 : below(below(4) == 0 ? 100 : 3); count > 0; --count) {
    xdata.scopes.push_back({below(1 << 18) * format.code_unit, below(within_reach),
                            format.has_thumb_fields ? static_cast<uint8_t>(below(16)) : EpilogScope::always});
  }
  xdata.is_extended = xdata.scopes.size() > 31 || bytes / 4 > (format.has_thumb_fields ? 15 : 31) || below(8) == 0;
  xdata.personality = below(2) == 0 ? std::optional(Rva{below(UINT32_MAX)}) : std::nullopt;
  return xdata;
}

TEST(ArmUnwind, AnyRecordSurvivesEncoding) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (const XdataFormat* format : {&arm64::xdata_format(), &arm32::xdata_format()}) {
    for (int round = 0; round < 2000; ++round) {
      const Xdata xdata = random_xdata(random, *format);
      ASSERT_EQ(decode_xdata(Blob(encode_xdata(xdata, *format)), *format), xdata) << round;
    }
  }
}

TEST(ArmUnwind, WhatDecodesEncodesToTheSameBytesEvenAfterDamage) {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  int decoded = 0;
  for (int round = 0; round < 4000; ++round) {
    const XdataFormat& format = round % 2 == 0 ? arm64::xdata_format() : arm32::xdata_format();
    std::vector<uint8_t> bytes = encode_xdata(random_xdata(random, format), format);
    bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    std::optional<Xdata> xdata;
    error_of([&] { describe(xdata.emplace(decode_xdata(Bytes(bytes), format)), format, Bytes(bytes)); });
    if (xdata) {
      const std::vector<uint8_t> again = encode_xdata(*xdata, format);
      bytes.resize(again.size());
      ASSERT_EQ(again, bytes) << round;
      ++decoded;
    }
  }
  EXPECT_GT(decoded, 1000);
}

TEST(ArmUnwind, RefusesWhatTheFormatCannotHold) {
  const auto refusal = [](const Xdata& xdata) { return error_of([&] { encode_xdata(xdata, arm64::xdata_format()); }); };
  const auto of = [](arm64::UnwindOp op, uint32_t value) { return Operation{static_cast<uint8_t>(op), 0, value}; };
  using enum arm64::UnwindOp;
  EXPECT_THAT(refusal({.function_size = 1 << 20}), HasSubstr("1048576 as a function's size"));
  EXPECT_THAT(refusal({.is_fragment = true}), HasSubstr("the F bit"));
  EXPECT_THAT(refusal({.operations = {of(alloc_s, 512)}}), HasSubstr("512 as alloc_s"));
  EXPECT_THAT(refusal({.operations = {of(alloc_m, 24)}}), HasSubstr("24 as alloc_m"));
  EXPECT_THAT(refusal({.operations = {of(save_fplr_x, 0)}}), HasSubstr("0 as save_fplr_x"));
  EXPECT_THAT(refusal({.scopes = {{4, 1}}, .operations = {of(end, 0)}}), HasSubstr("starts at operation 1 of 1"));
}

TEST(ArmUnwind, NamesDamage) {
  const auto damage = [](const Blob& record) {
    return error_of([&] { arm64::architecture().unwinding().decode_unwind(record, {}); });
  };
  EXPECT_THAT(damage({0x08, 0, 0x04, 0x08}), HasSubstr("unknown version 1"));
  EXPECT_THAT(damage({0x08, 0, 0, 0x08, 0xf0, 0xe4, 0xe4, 0xe4}), HasSubstr("unknown operation 0xf0"));
  EXPECT_THAT(damage({0x01, 0, 0, 0x08, 0xe1, 0x81, 0xe4, 0xe4}), HasSubstr("prolog longer than its function"));
  EXPECT_THAT(damage({0x08, 0, 0x40, 0x08, 7, 0, 0, 0, 0x81, 0xe4, 0xe4, 0xe4}), HasSubstr("epilog at 0x1c"));
  EXPECT_THAT(damage({0x08, 0, 0x40, 0x08, 4, 0, 0x40, 0, 0xc0, 0x40, 0xe4, 0xe4}),
              HasSubstr("where no operation starts"));
}

/// Each instruction's text, and its target if it has one. The code is at 0x1000, in an image based at 0x400000.
template <class Unit>
std::vector<std::string> listed(const Architecture& architecture, std::initializer_list<Unit> code,
                                const DisassemblerOptions& options = {}) {
  ByteWriter writer;
  std::ranges::for_each(code, [&](Unit unit) { writer.write(unit); });
  const Bytes bytes(writer.bytes());
  const AddressMap addresses(0x400000, {{"", {Rva{0x1000}, static_cast<uint32_t>(bytes.size())}, bytes}});
  const std::unique_ptr<Disassembler> disassembler = architecture.instructions().make_disassembler(addresses, options);
  disassembler->decode(std::array{CodeRange{Rva{0x1000}, bytes}});
  std::vector<std::string> lines;
  for (const Instruction& instruction : disassembler->instructions()) {
    Text text;
    if (!disassembler->print(text, instruction, [&] { text << instruction.target; }) &&
        instruction.use != TargetUse::none) {
      text << " ; " << instruction.target;
    }
    lines.push_back(text.str() + (disassembler->form(instruction).flow == Flow::undecoded ? " ?" : ""));
  }
  return lines;
}

std::vector<std::string> a64(std::initializer_list<uint32_t> code, const DisassemblerOptions& options = {}) {
  return listed(arm64::architecture(), code, options);
}

std::vector<std::string> thumb(std::initializer_list<uint16_t> code, const DisassemblerOptions& options = {}) {
  return listed(arm32::architecture(), code, options);
}

constexpr uint32_t adrp_x11 = 0xb000000b; // adrp x11, 0x2000
constexpr uint32_t add_x11 = 0x9100216b;  // add x11, x11, #8
constexpr uint32_t ldr_x1 = 0xf9400161;   // ldr x1, [x11]
constexpr uint32_t blr_x1 = 0xd63f0020;
constexpr uint32_t cbz_skip_one = 0xb4000040;
constexpr uint32_t a64_nop = 0xd503201f;

TEST(ArmCode, FollowsAnAddressToItsCall) {
  EXPECT_THAT(a64({adrp_x11, add_x11, ldr_x1, blr_x1}),
              ElementsAre("adrp x11, 0x2000", "add x11, x11, #0x8", "ldr x1, [x11] ; 0x2008", "blr x1 ; 0x2008"));
  EXPECT_THAT(a64({adrp_x11, add_x11, adrp_x11, ldr_x1}, {.hides_addresses = true}),
              ElementsAre("adrp x11, #addr", "add x11, x11, #addr ; 0x2008", "adrp x11, #addr",
                          "ldr x1, [x11, #addr] ; 0x2000"));
  EXPECT_THAT(
      thumb({0xf240, 0x0404, 0xf2c0, 0x0401, 0x447c, 0x6823, 0x4798}),
      ElementsAre("movw r4, #0x4", "movt r4, #0x1", "add r4, pc", "ldr r3, [r4] ; 0x11010", "blx r3 ; 0x11010"));
}

TEST(ArmCode, ForgetsWhatIsOverwritten) {
  // mov w11, #1; ldp x10, x11, [sp]; ldr x0, [x11], #8; casp x10, x11, x2, x3, [x0]; stxr w11, x0, [x2]; blr x2
  for (const uint32_t clobber : {0x5280002bU, 0xa9402feaU, 0xf8408560U, 0x482a7c02U, 0xc80b7c40U, 0xd63f0040U}) {
    EXPECT_EQ(a64({adrp_x11, add_x11, clobber, ldr_x1}).back(), "ldr x1, [x11]") << clobber;
  }
  // pop {r4}; pop {r0, r4}; ldm r0!, {r4}; stm r4!, {r0}
  for (const uint16_t clobber : std::array<uint16_t, 4>{0xbc10, 0xbc11, 0xc810, 0xc401}) {
    EXPECT_EQ(thumb({0xf240, 0x0404, 0xf2c0, 0x0401, 0x447c, clobber, 0x6823}).back(), "ldr r3, [r4]") << clobber;
  }
  // it eq; addeq r4, pc
  EXPECT_EQ(thumb({0xf240, 0x0404, 0xf2c0, 0x0401, 0xbf08, 0x447c, 0x6823}).back(), "ldr r3, [r4]");
}

TEST(ArmCode, KeepsOnlyWhatEveryWayInAgreesOn) {
  EXPECT_EQ(a64({adrp_x11, cbz_skip_one, a64_nop, ldr_x1}).back(), "ldr x1, [x11] ; 0x2000");
  EXPECT_EQ(a64({adrp_x11, cbz_skip_one, add_x11, ldr_x1}).back(), "ldr x1, [x11]");
  constexpr uint32_t back_two = 0x17fffffe;
  EXPECT_EQ(a64({adrp_x11, ldr_x1, a64_nop, back_two})[1], "ldr x1, [x11] ; 0x2000");
  EXPECT_EQ(a64({adrp_x11, ldr_x1, add_x11, back_two})[1], "ldr x1, [x11]");
  constexpr uint32_t adr_of_previous = 0x10ffffe0;
  EXPECT_EQ(a64({adrp_x11, ldr_x1, adr_of_previous})[1], "ldr x1, [x11]");
}

TEST(ArmCode, ConstantsAreAddressesOnlyInThunks) {
  const std::initializer_list<uint16_t> code{0xf242, 0x0400, 0xf2c0, 0x0440, 0x6823};
  EXPECT_EQ(thumb(code).back(), "ldr r3, [r4]");
  EXPECT_EQ(thumb(code, {.follows_absolute_addresses = true}).back(), "ldr r3, [r4] ; 0x2000");
}

TEST(ArmCode, PoolsAndTablesAreData) {
  EXPECT_THAT(a64({0x5800006c, 0xf940018c, 0xd61f0180, 0x402000, 0}, {.follows_absolute_addresses = true}),
              ElementsAre("ldr x12, 0x100c", "ldr x12, [x12] ; 0x2000", "br x12 ; 0x2000", ".long 0x00402000",
                          ".long 0x00000000"));
  EXPECT_THAT(a64({0x100000a0, 0xb8617800, 0x10ffffc2, 0x8b020000, 0xd61f0000, 0x1c, 0x1c, 0xd65f03c0}),
              ElementsAre("adr x0, 0x1014", "ldr w0, [x0, x1, lsl #2]", "adr x2, 0x1000", "add x0, x0, x2", "br x0",
                          ".long 0x0000001c", ".long 0x0000001c", "ret"));
  // The pool's second half looks like the start of a wide instruction.
  EXPECT_THAT(thumb({0x4800, 0xe001, 0x0000, 0xf000, 0x4770}),
              ElementsAre("ldr r0, [pc, #0x0] ; 0x1004", "b 0x1008", ".long 0xf0000000", "bx lr"));
}

TEST(ArmCode, ConditionsStayInTheirBlock) {
  EXPECT_THAT(
      thumb({0x2001, 0xbf0c, 0x2001, 0x2001, 0x2001, 0x2002}),
      ElementsAre("movs r0, #0x1", "ite eq", "moveq r0, #0x1", "movne r0, #0x1", "movs r0, #0x1", "movs r0, #0x2"));
}

TEST(ArmCode, ShowsWhatItCannotDecode) {
  EXPECT_THAT(a64({0xffffffff, a64_nop}), ElementsAre(".long 0xffffffff ?", "nop"));
  EXPECT_THAT(thumb({0xbf00, 0xf240}), ElementsAre("nop", ".byte 0x40 ?", ".byte 0xf2 ?"));
}

} // namespace
} // namespace r2rscope::arm
