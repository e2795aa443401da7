#include "arch/x86/gc_liveness.h"
#include "arch/x86/gc_tables.h"
#include "arch/x86/x86.h"
#include "base/diagnostics.h"
#include "base/writers.h"
#include "formats/pe/relocations.h"
#include "support/inputs.h"

#include <random>

namespace r2rscope::x86 {
namespace {

using test::Blob;
using test::error_of;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = PointerEvent::Kind;

GcInfo traced(Bytes blob, bool has_funclets = false, uint8_t version = 4) {
  GcTables tables;
  GcInfo info;
  info.size = decode_gc_tables(blob, gc_format(version), tables);
  trace_liveness(tables, has_funclets, blob, info);
  return info;
}

std::string spell_slot(const GcSlot& slot) {
  return concat(architecture().register_name(slot.reg), Displacement{slot.offset}, slot.interior ? "&" : "",
                slot.pinned ? " pinned" : "", slot.is_this ? " this" : "");
}

std::string spell_transitions(const GcInfo& info) {
  Text text;
  Separator comma;
  for (const GcTransition& each : info.transitions) {
    text << comma << each.offset << (each.live ? " +" : " -") << spell_slot(info.slots[each.slot]);
  }
  return text.str();
}

std::string spell_safepoints(const GcInfo& info) {
  Text text;
  Separator comma;
  for (const Safepoint& each : info.safepoints) {
    text << comma << each.offset << ':';
    for (const uint32_t slot : info.live_at(each)) {
      text << ' ' << spell_slot(info.slots[slot]);
    }
  }
  return text.str();
}

TEST(X86Gc, SecondSetOfHeaderCodesDependsOnTheVersion) {
  const Blob blob{0x10, 0x81, 0xcf, 0x05, 0x02, 0x03, 0x04, 0xff};
  GcTables tables;
  decode_gc_tables(blob, gc_format(4), tables);
  EXPECT_THAT(tables.no_gc_regions, ElementsAre(OffsetRange{3, 7}));
  decode_gc_tables(Blob{0x10, 0x81, 0xcf, 0x05, 0xff}, gc_format(5), tables);
  EXPECT_TRUE(tables.header.is_async);
  EXPECT_EQ(tables.header.return_kind, ReturnKind::object);
  EXPECT_THAT(error_of([&] { traced(blob, false, 3); }), HasSubstr("second header code 0x05, which version 3 lacks"));
  EXPECT_THAT(error_of([&] { traced(blob, false, 1); }), HasSubstr("header code 0x4f, which version 1 lacks"));
}

TEST(X86Gc, FrameSlotsCountAsTheyAreWithinACall) {
  const Blob blob{0x40, 0x52,                                // an EBP frame with lifetimes
                  2,    6,    0x06, 8,    12,  0x09, 12, 10, // [8, 20) and [20, 30)
                  0x20,                                      // this in esi
                  0x94, 0x42,                                // a call at 20: esi and the second pushed word
                  0xf9, 10,   0x21, 0x21, 0xff};             // a call at 30: interior edi and first word
  EXPECT_EQ(spell_safepoints(traced(blob)), "20: esi this ebp-0x4 this esp+0x4, 30: edi& ebp-0x8& esp&");
  EXPECT_EQ(spell_transitions(traced(blob, true)), "8 +ebp-0x4 pinned, 20 +ebp-0x8&, 20 -ebp-0x4 pinned, 30 -ebp-0x8&");
}

TEST(X86Gc, PopsCountOnlyPointersInAnEbpFrameWithoutFunclets) {
  // Pushes pointers as words 0 and 2, and pops two.
  const Blob blob{0x20, 0x50, 0x87, 0xbf, 0x92, 0xd5, 0xff};
  const std::string start = "7 +ambient_sp-0x4, 9 +ambient_sp-0xc&, 14 -ambient_sp-0xc&";
  EXPECT_EQ(spell_transitions(traced(blob)), start + ", 14 -ambient_sp-0x4");
  EXPECT_EQ(traced(blob).stack_depth_at(9), std::nullopt);
  EXPECT_EQ(spell_transitions(traced(blob, true)), start);
  EXPECT_THAT(traced(blob, true).stack_depths, ElementsAre(StackDepth{7, 4}, StackDepth{9, 12}, StackDepth{14, 4}));
}

TEST(X86Gc, InterruptibleRangesLeaveOutPrologEpilogsAndNoGcRegions) {
  // A prolog of 2 bytes, an epilog of 3 at 10, and a region of 4 at 20.
  const GcInfo info = traced(Blob{30, 0x9d, 0xcf, 0x05, 10, 2, 20, 4, 0xff});
  EXPECT_THAT(info.interruptible, ElementsAre(OffsetRange{2, 11}, OffsetRange{13, 20}, OffsetRange{24, 30}));
}

TEST(X86Gc, ArgumentsOfADoubleAlignedFrameCountFromEbp) {
  // Two words of locals, saved ebp, and slots stored as 4 and 16.
  const GcInfo info = traced(Blob{30, 0x81, 0x82, 0xb9, 0xbe, 0x41, 0x44, 0x4c, 0xff});
  ASSERT_EQ(info.slots.size(), 2);
  EXPECT_EQ(spell_slot(info.slots[0]), "ambient_sp+0x4");
  EXPECT_EQ(spell_slot(info.slots[1]), "ebp+0x8");
}

TEST(X86Gc, DamageIsNamed) {
  const auto error_in = [](const Blob& blob) { return error_of([&] { traced(blob); }); };
  EXPECT_THAT(error_in({10, 0x01, 0x51, 0xff}), HasSubstr("pops more than it has pushed"));
  EXPECT_THAT(error_in({10, 0x01, 0x1f, 0xff}), HasSubstr("past the end of its 10 bytes"));
  EXPECT_THAT(error_in({10, 0x01, 0x30, 0xff}), HasSubstr("pointer table code 0x30"));
  EXPECT_THAT(error_in({10, 0x81, 0x47, 0xff, 0xff, 0x7f, 0, 0xff}), HasSubstr("more than its bytes can hold"));
  EXPECT_THAT(error_in({10, 0x52, 1, 9, 4, 1, 1, 0xff}), HasSubstr("have 9 bytes, but they have 3"));
  EXPECT_THAT(error_in({0xff, 0xff, 0xff, 0xff, 0x7f}), HasSubstr("wider than 32 bits"));
}

TEST(X86Gc, EncoderRefusesWhatAVersionCannotHold) {
  const auto refusal = [](const GcTables& tables, uint8_t version) {
    return error_of([&] { encode_gc_tables(tables, gc_format(version)); });
  };
  EXPECT_EQ(refusal({.header = {.return_kind = ReturnKind::object}}, 1),
            "x86 GC info version 1 cannot hold a return kind");
  EXPECT_THAT(refusal({.header = {.reverse_pinvoke_frame = 0}}, 1), HasSubstr("a reverse P/Invoke offset"));
  EXPECT_THAT(refusal({.no_gc_regions = {{}}}, 3), HasSubstr("no-GC regions"));
  EXPECT_THAT(refusal({.header = {.is_async = true}}, 4), HasSubstr("async"));
  EXPECT_THAT(refusal({.untracked = {{6}}}, 5), HasSubstr("multiple of four"));
  EXPECT_THAT(refusal({.code_length = 9, .epilogs = {4, 2}}, 5), HasSubstr("out of order"));
  EXPECT_THAT(refusal({.events = {{.kind = Kind::kill}}}, 5), HasSubstr("not interruptible"));
}

class RandomTables {
public:
  explicit RandomTables(unsigned seed) : random_(seed) {}

  /// Of any width up to `most`, so that each size of each code is used.
  uint32_t bits(unsigned most) { return static_cast<uint32_t>(random_() & ((uint64_t{1} << below(most + 1)) - 1)); }
  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }

  GcTables make(const GcFormat& format) {
    GcTables tables{.code_length = (1U << 24) + bits(31), .header = header(format)};
    uint32_t offset = 0;
    for (uint32_t left = tables.header.epilog_at_end ? 0 : below(5); left > 0; --left) {
      tables.epilogs.push_back(offset += bits(16));
    }
    if (tables.header.epilog_at_end) {
      tables.epilogs = {tables.code_length - tables.header.epilog_size};
    }
    tables.no_gc_regions.resize(format.x86_no_gc_regions ? bits(3) : 0);
    for (OffsetRange& region : tables.no_gc_regions) {
      region = {offset += bits(16), offset + bits(8)};
    }
    tables.untracked.resize(bits(3));
    std::ranges::generate(tables.untracked, [&] { return slot(); });
    tables.lifetimes.resize(bits(2));
    for (Lifetime& lifetime : tables.lifetimes) {
      lifetime = {slot(), {offset += bits(16), offset + bits(16)}};
    }
    offset = 0;
    tables.events.resize(bits(4));
    for (PointerEvent& event : tables.events) {
      event = tables.header.has(GcHeader::interruptible) ? change() : at_call(tables.header.has(GcHeader::ebp_frame));
      event.offset = offset += event.kind == Kind::this_register ? 0 : bits(11);
    }
    return tables;
  }

private:
  bool coin() { return below(2) == 0; }
  std::optional<uint32_t> maybe() { return below(4) == 0 ? std::optional(bits(32)) : std::nullopt; }
  FrameSlot slot() { return {static_cast<int32_t>((coin() ? bits(30) : 0 - bits(30)) * 4), coin(), coin()}; }

  GcHeader header(const GcFormat& format) {
    return {.flags = bits(20) & GcHeader::all_flags,
            .prolog_size = static_cast<uint8_t>(bits(8)),
            .epilog_size = static_cast<uint8_t>(bits(8)),
            .epilog_at_end = coin(),
            .return_kind = static_cast<ReturnKind>(format.has_reverse_pinvoke ? below(4) : 0),
            .is_async = format.x86_async_flag && coin(),
            .argument_words = static_cast<uint16_t>(bits(16)),
            .frame_words = bits(32),
            .gs_cookie = maybe(),
            .reverse_pinvoke_frame = format.has_reverse_pinvoke ? maybe() : std::nullopt,
            .synchronized = coin() ? std::optional(OffsetRange{bits(16), bits(16)}) : std::nullopt};
  }

  PointerEvent change() {
    switch (const auto kind = static_cast<Kind>(below(6))) {
    case Kind::register_live: return {0, kind, make_register(below(8)), coin(), coin()};
    case Kind::register_dead: return {0, kind, make_register(below(8))};
    case Kind::push_pointer: return {0, kind, Register::none, coin(), coin(), bits(9)};
    default: return {.kind = kind, .count = 1 + bits(9)};
    }
  }

  PointerEvent at_call(bool ebp_frame) {
    switch (below(ebp_frame ? 6 : 8)) {
    case 0: return {.kind = Kind::this_register, .reg = coin() ? edi : ebx};
    case 6: return {.kind = Kind::push, .count = 1 + bits(2)};
    case 7: return {.kind = Kind::pop, .count = 1 + below(3)};
    default: break;
    }
    CallSite call{.registers = static_cast<uint8_t>(bits(ebp_frame ? 3 : 4)), .arguments = coin() ? 0 : bits(32)};
    if (coin()) {
      call.interior_registers = static_cast<uint8_t>(call.registers & bits(4));
      call.interior_arguments = call.arguments & bits(ebp_frame ? 32 : 28);
    }
    if (call.arguments == 0 && below(4) == 0) {
      call.listed_arguments = {bits(12) * 4, (bits(12) * 4) + 1};
    }
    return {.count = ebp_frame ? 0 : bits(4), .call = call};
  }

  std::mt19937 random_;
};

TEST(X86Gc, AnyValidValueComesBack) {
  RandomTables random(1);
  for (unsigned round = 0; round < 10'000; ++round) {
    const GcFormat format = gc_format(static_cast<uint8_t>(1 + (round % 5)));
    const GcTables tables = random.make(format);
    const std::vector<uint8_t> bytes = encode_gc_tables(tables, format);
    GcTables decoded;
    ASSERT_EQ(decode_gc_tables(Bytes(bytes), format, decoded), bytes.size()) << round;
    ASSERT_TRUE(decoded == tables) << concat(round, ": ", HexBytes{bytes});
  }
}

TEST(X86Gc, AlteredBlobsAreRefusedOrStayConsistent) {
  RandomTables random(2);
  unsigned accepted = 0;
  for (unsigned round = 0; round < 5'000; ++round) {
    std::vector<uint8_t> bytes = encode_gc_tables(random.make(gc_format(4)), gc_format(4));
    bytes[random.below(static_cast<uint32_t>(bytes.size()))] = static_cast<uint8_t>(random.below(256));
    succeeds([&] {
      const GcInfo info = traced(Bytes(bytes), round % 2 == 0);
      ++accepted;
      EXPECT_TRUE(std::ranges::is_sorted(info.transitions, {}, &GcTransition::offset));
      EXPECT_TRUE(std::ranges::all_of(info.live_slots, [&](uint32_t slot) { return slot < info.slots.size(); }));
    });
  }
  EXPECT_GT(accepted, 1'000);
}

TEST(X86Code, OnlyRelocatedFieldsAreAddresses) {
  const std::vector<uint8_t> once{0x68, 0x00, 0x20, 0x40, 0x00,              // push
                                  0xa1, 0x04, 0x20, 0x40, 0x00,              // mov eax, [...]
                                  0x8b, 0x04, 0x8d, 0x08, 0x20, 0x40, 0x00,  // mov eax, [ecx*4+...]
                                  0xc7, 0x45, 0xfc, 0x0c, 0x20, 0x40, 0x00}; // mov [ebp-4], ...
  ByteWriter file;
  for (int copy = 0; copy < 3; ++copy) {
    file.append(once);
  }
  // The first and the last copy are relocated.
  file.write(RvaRange{Rva{0x1000}, 24});
  file.write(std::to_array<uint16_t>({0x3031, 0x3036, 0x303d, 0x3044, 0x3001, 0x3006, 0x300d, 0x3014}));
  const Bytes bytes(file.bytes());
  const AddressMap addresses(0x400000, {{"", {Rva{0x1000}, 96}, bytes}}, {Rva{0x1048}, 24});
  const auto listed = [&](const DisassemblerOptions& options) {
    const std::unique_ptr<Disassembler> code = architecture().instructions().make_disassembler(addresses, options);
    code->decode(std::array{CodeRange{Rva{0x1000}, bytes.slice(0, 72)}});
    Text text;
    for (const Instruction& each : code->instructions()) {
      code->print(text, each, [&] { text << '<' << each.target << '>'; });
      text << "; ";
    }
    return text.str();
  };
  const std::string named = "push <0x2000>; mov eax, [<0x2004>]; mov eax, [ecx*4+<0x2008>]; "
                            "mov dword ptr [ebp-0x4], <0x200c>; ";
  const std::string plain = "push 0x402000; mov eax, [0x402004]; mov eax, [ecx*4+0x402008]; "
                            "mov dword ptr [ebp-0x4], 0x40200c; ";
  EXPECT_EQ(listed({}), named + plain + named);
  EXPECT_EQ(listed({.reuse_forms = false}), named + plain + named);
  EXPECT_THAT(listed({.syntax = Syntax::att}),
              testing::StartsWith("push $<0x2000>; mov <0x2004>, %eax; mov <0x2008>(,%ecx,4), %eax; "
                                  "movl $<0x200c>, -0x4(%ebp); "));
  EXPECT_THAT(error_of([&] { Relocations::check(AddressMap(0, addresses.segments(), {Rva{0x1048}, 20})); }),
              HasSubstr("PE base relocations"));
}

} // namespace
} // namespace r2rscope::x86
