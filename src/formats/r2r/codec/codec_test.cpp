// The corners of the formats that real images seldom or never reach, in bytes spelled out from their definitions.

#include "base/writers.h"
#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/entry_point.h"
#include "formats/r2r/codec/fixup.h"
#include "formats/r2r/codec/gc_info.h"
#include "formats/r2r/codec/gc_ref_map.h"
#include "formats/r2r/codec/native_format.h"
#include "formats/r2r/codec/pgo.h"

#include "support/inputs.h"

namespace r2rscope::test {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(NativeFormat, NumbersOfEachLength) {
  const Blob blob{0x18, 0x01, 0x10, 0x0b, 0x00, 0x10, 0x17, 0x00, 0x00, 0x80, 0x0f, 0xff, 0xff, 0xff, 0xff, 0xfe, 0x1f};
  ByteReader reader(blob);
  for (const uint32_t expected : {12U, 0x400U, 0x20001U, 0x8000001U, UINT32_MAX}) {
    EXPECT_EQ(read_native_unsigned(reader), expected);
  }
  EXPECT_EQ(read_native_signed(reader), -1);
  EXPECT_THAT(error_of([&] { read_native_unsigned(reader); }), HasSubstr("starts with 0x1f"));
}

TEST(NativeFormat, ALoneElementIsFoundOnlyAtItsOwnIndex) {
  // Sixteen elements; the block at offset 1 holds element 5 alone, whose value is 21.
  const Blob blob{(16 << 2) << 1, 1, (5 << 2) << 1, 21 << 1};
  const NativeArray array(blob);
  for (uint32_t index = 0; index < 20; ++index) {
    std::optional<ByteReader> element = array.find(index);
    EXPECT_EQ(element ? read_native_unsigned(*element) : 0, index == 5 ? 21U : 0U) << index;
  }
}

TEST(NativeFormat, AnArrayCannotClaimMoreBlocksThanItHasBytes) {
  const Blob blob{0x0f, 0xf0, 0xff, 0xff, 0xff, 0};
  EXPECT_THAT(error_of([&] { NativeArray{blob}; }), HasSubstr("but has 1"));
}

TEST(EntryPoints, AFixupListMayBeSharedWithAnEarlierEntry) {
  // The list: section 2, cells 1 and 4; section 5, cell 0. Then function 9 with fixups that lie 5 bytes back.
  const Blob blob{0, 0x12, 0x03, 0x03, 0x00, ((9 << 2) | 3) << 1, 5 << 1};
  ByteReader reader(blob, 5);
  const EntryPoint entry = read_entry_point(reader);
  EXPECT_EQ(entry.function, 9U);
  std::vector<CellIndex> cells;
  decode_fixup_list(Bytes(blob).from(entry.fixups), cells);
  EXPECT_THAT(cells, ElementsAre(CellIndex{2, 1}, CellIndex{2, 4}, CellIndex{5, 0}));
}

TEST(Fixups, AModuleOverrideDoesNotReachIntoGenericArguments) {
  // Module 3: typeof(class TypeDef 1 of module 7 <valuetype TypeRef 2>)
  const Blob blob{0x90, 3, 0x3f, 7, 0x15, 0x12, 1 << 2, 1, 0x11, (2 << 2) | 1};
  const Fixup fixup = decode_fixup(blob, {}, 8);
  const TypeList parts = TypeList::children_of(fixup.types[fixup.type].front());
  EXPECT_EQ(raw(parts.front().module), 7U);
  EXPECT_EQ(raw(parts.rest().front().module), 3U);
  EXPECT_EQ(raw(parts.rest().front().token()), 0x01000002U);
}

TEST(Fixups, TheDeclaringTypeBecameAMethod) {
  const Blob blob{0x2d, 0x10, 0x08};
  EXPECT_EQ(decode_fixup(blob, features_of({26, 1}), 8).type.count, 1U);
  EXPECT_EQ(raw(decode_fixup(blob, features_of({27, 0}), 8).member.token), 0x0a000008U);
}

TEST(Fixups, ThoseOfWebAssemblyHoldRawAddresses) {
  const Blob thunks{0x39, 'v', 'i', 0, 0x10, 0x20, 0, 0, 0};
  const Fixup fixup = decode_fixup(thunks, {}, 4);
  ASSERT_EQ(fixup.thunks.size(), 1U);
  EXPECT_EQ(concat(fixup.thunks[0].name, fixup.thunks[0].code, fixup.size), "vi0x20109");
}

TEST(Fixups, NestingIsLimited) {
  std::vector<uint8_t> bytes(10'000, 0x1d);
  bytes.front() = 0x10;
  EXPECT_THAT(error_of([&] { decode_fixup(Blob(bytes), {}, 8); }), HasSubstr("past the limit of 128"));
}

namespace {

Blob debug_blob(std::initializer_list<uint32_t> variable_numbers) {
  NibbleWriter variables;
  for (const uint32_t number : variable_numbers) {
    variables.number(number);
  }
  NibbleWriter header;
  header.number(0);
  header.number(static_cast<uint32_t>(variables.bytes().size()));
  std::vector<uint8_t> bytes = header.bytes();
  bytes.insert(bytes.end(), variables.bytes().begin(), variables.bytes().end());
  return Blob(bytes);
}

} // namespace

TEST(DebugInfo, EachKindOfLocationHasItsOwnOperands) {
  // Each record: start 1, length 2, number 4 - 4, the kind and its operands. An odd offset is negative.
  const Blob blob = debug_blob({4, 1, 2, 4, 6, 3, 5, 9, 1, 2, 4, 7, 6, 4, 1, 1, 2, 4, 8, 5, 5, 1, 2, 4, 10, 12});
  DebugInfo info;
  decode_debug_info(blob, {}, 4, info);
  std::vector<Location> locations;
  locations.reserve(info.variables.size());
  for (const Variable& variable : info.variables) {
    locations.push_back(variable.location);
  }
  EXPECT_THAT(locations, ElementsAre(Location{LocationKind::reg_stack, 3, 0, 5, -16},
                                     Location{LocationKind::stack_reg, 1, 0, 4, 12},
                                     Location{LocationKind::stack_pair, 0, 0, 5, -8},
                                     Location{LocationKind::fixed_vararg, 0, 0, 0, 12}));
}

TEST(DebugInfo, SpecialVariablesMovedWithTheBias) {
  EXPECT_EQ(special_variable_name(-4, features_of({16, 0}).debug), "<unknown>");
  EXPECT_EQ(special_variable_name(-4, features_of({20, 0}).debug), "<continuation>");
  EXPECT_EQ(special_variable_name(-5, features_of({20, 0}).debug), "<unknown>");
  EXPECT_EQ(special_variable_name(-5, features_of({26, 1}).debug), "<call result>");
}

TEST(DebugInfo, ACountIsCheckedBeforeAnythingIsAllocated) {
  DebugInfo info;
  EXPECT_THAT(error_of([&] { decode_debug_info(debug_blob({UINT32_MAX}), {}, 1, info); }),
              HasSubstr("more than its bytes"));
}

TEST(GcLiveness, SafepointsAndTransitionsInOneMethodGiveOneSequence) {
  GcInfo info;
  info.live_slots = {2};
  info.safepoints = {{20, 0, 1}};
  info.transitions = {{5, 0, true}, {30, 1, true}};
  std::vector<GcTransition> changes;
  liveness_changes(info, changes);
  using Change = GcTransition;
  EXPECT_THAT(changes, ElementsAre(Change{5, 0, true}, Change{20, 0, false}, Change{20, 2, true}, Change{30, 0, true},
                                   Change{30, 1, true}, Change{30, 2, false}));
}

TEST(GcRefMaps, EscapesSkipAndExtend) {
  // Bits, lowest first: pop 2; a reference; escape and 2, to skip five; escape and 3, for kind 4.
  const Blob blob{0b1'0'11'01'10, 0b0'11'11'001};
  ByteReader reader(blob);
  const GcRefMap map = read_gc_ref_map(reader, true);
  EXPECT_EQ(map.stack_pop, 2U);
  EXPECT_THAT(map.arguments, ElementsAre(GcRefMap::Argument{0, 1}, GcRefMap::Argument{6, 4}));
}

TEST(BlockCounters, AListThatPointsAtItselfEnds) {
  ByteWriter writer;
  writer.write(std::array<uint32_t, 8>{0, 0, 0, 0x06000001, 9, 1, 4, 77});
  const auto decode = [&] {
    return decode_block_counters(AddressMap(0x1000, {{"", {Rva{0x20}, 32}, Bytes(writer.bytes())}}), {Rva{0x20}, 32},
                                 4);
  };
  EXPECT_EQ(decode().at(0).blocks.at(0).count, 77U);
  writer.patch<uint32_t>(0, 0x1020);
  EXPECT_THAT(error_of(decode), HasSubstr("circle"));
}

} // namespace r2rscope::test
