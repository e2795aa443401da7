// The DWARF writer, as binutils, LLVM, elfutils and gdb read it. The test is here because they need an ELF file.

#include "formats/dwarf/frames.h"
#include "formats/dwarf/unit.h"
#include "formats/elf/elf_writer.h"
#include "os/output_file.h"
#include "sources/input/write_guards.h"
#include "support/inputs.h"

#include <unistd.h>

#include <cstdio>
#include <regex>

namespace r2rscope::dwarf {
namespace {

using test::error_of;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// What a command prints for an ELF file that has these sections, with each run of white space as one space.
std::string read_back(std::string_view command, const Sections& sections, const Encoding& encoding) {
  static const std::vector<uint8_t> code(0x100000);
  elf::File file(elf::FileType::shared, encoding.address_size, encoding.address_size == 8 ? 62 : 3, 0);
  file.add({.name = ".text", .flags = 6, .address = 0x1000, .parts = {code}});
  for (size_t index = 0; index < section_count; ++index) {
    if (const auto section = static_cast<Section>(index); sections[section].size() > 0) {
      file.add({.name = std::string(section_name(section, encoding)), .parts = {sections[section].bytes()}});
    }
  }
  const std::string path = concat(testing::TempDir(), "dwarf-test-", ::getpid());
  OutputFile output(path, spare_dotnet_files);
  file.write(output);
  output.commit();
  std::string text;
  FILE* pipe =
      ::popen(concat(command, ' ', path, " 2>&1").c_str(), "r"); // NOLINT(bugprone-command-processor): fixed commands.
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;) {
    if (std::isspace(next) == 0 || !text.ends_with(' ')) {
      text += std::isspace(next) != 0 ? ' ' : static_cast<char>(next);
    }
  }
  EXPECT_EQ(::pclose(pipe), 0) << text;
  std::filesystem::remove(path);
  return text;
}

Die add_int(Unit& unit) {
  const Die type = unit.add(Unit::root, Tag::base_type);
  unit.set_shared_text(type, Attribute::name, "int");
  unit.set_number(type, Attribute::encoding, base_encoding::signed_integer);
  unit.set_number(type, Attribute::byte_size, 4);
  return type;
}

class DwarfVariant : public testing::TestWithParam<std::tuple<int, int, int>> {
protected:
  static Encoding encoding() {
    const auto [version, address_size, offset_size] = GetParam();
    return {static_cast<uint8_t>(version), static_cast<uint8_t>(address_size), static_cast<uint8_t>(offset_size)};
  }

  static std::string wide(uint64_t address) { return concat(Hex{address, 2U * encoding().address_size}); }

  /// A function in two pieces, of which one lies below the unit's base.
  static void write_unit(Sections& sections, std::string name, uint64_t base) {
    Unit unit(encoding(), std::move(name), "/src", {base});
    const std::array<Range, 3> code{{{{base}, 0x400}, {{base}, 0}, {{base - 0x100}, 0x10}}};
    unit.set_code(Unit::root, code);
    const Die function = unit.add(Unit::root, Tag::subprogram);
    const Die variable = unit.add(function, Tag::variable);
    unit.set_text(function, Attribute::name, "run");
    unit.set_code(function, code);
    unit.set_reference(variable, Attribute::type, add_int(unit));
    unit.set_shared_text(variable, Attribute::name, "count");
    ListTable& list = unit.begin_locations(variable, Attribute::location);
    for (const Range& range : code) {
      list.add(range, Expression(encoding()).add(op::fbreg, -static_cast<int64_t>(range.size)));
    }
    list.end_list();
    const Die constant = unit.add(function, Tag::variable);
    unit.set_signed(constant, Attribute::const_value, -65);
    unit.set_flag(constant, Attribute::artificial);
    unit.set_block(unit.add(function, Tag::variable), Attribute::const_value, std::array<uint8_t, 2>{0xab, 0xcd});
    LineProgram& lines = unit.lines();
    lines.begin_sequence({base});
    lines.add({0, lines.file("a.c"), 10, 3});
    lines.add({4, lines.file("/b.c"), 9, 0, true, true});
    lines.add({0x300, lines.file("a.c"), 5000, 0, false, false, true});
    lines.end_sequence(0x400);
    unit.write(sections);
  }
};

INSTANTIATE_TEST_SUITE_P(All, DwarfVariant,
                         testing::Combine(testing::Values(4, 5), testing::Values(4, 8), testing::Values(4, 8)));

TEST_P(DwarfVariant, UnitsReadBackWrittenTogetherOrJoined) {
  Sections together;
  write_unit(together, "first", 0x2000);
  write_unit(together, "second", 0x3000);
  std::array<Sections, 2> apart;
  write_unit(apart[0], "first", 0x2000);
  write_unit(apart[1], "second", 0x3000);
  SectionStarts ends{};
  Sections joined;
  for (Sections& part : apart) {
    part.place_at(ends);
    for (size_t index = 0; index < section_count; ++index) {
      joined[static_cast<Section>(index)].splice(part[static_cast<Section>(index)]);
    }
  }
  for (size_t index = 0; index < section_count; ++index) {
    EXPECT_EQ(joined[static_cast<Section>(index)].chars(), together[static_cast<Section>(index)].chars());
  }

  EXPECT_THAT(read_back("llvm-dwarfdump --verify", joined, encoding()), Not(HasSubstr("warning")));
  const std::string text = read_back("llvm-dwarfdump --all", joined, encoding());
  const std::string hot = concat('[', wide(0x3000), ", ", wide(0x3400), ')');
  const std::string cold = concat('[', wide(0x2f00), ", ", wide(0x2f10), ')');
  for (const std::string& expected : {
           concat("format = DWARF", 8 * encoding().offset_size, ", version = 0x000", encoding().version),
           concat(hot, ": DW_OP_fbreg -1024 ", cold, ": DW_OP_fbreg -16)"),
           concat(hot, ' ', cold, ')'),
           concat("seg_size = 0x00 ", hot, ' ', cold),
           std::string(R"("int") DW_AT_name ("count"))"),
           std::string("DW_AT_const_value (-65) DW_AT_artificial (true)"),
           std::string("DW_AT_const_value (<0x2> ab cd )"),
       }) {
    EXPECT_THAT(text, HasSubstr(expected));
  }
  EXPECT_THAT(text, ContainsRegex("3000 10 3 1( 0)+ is_stmt 0x0+3004 9 0 2( 0)+ is_stmt prologue_end "
                                  "0x0+3300 5000 0 1( 0)+ epilogue_begin 0x0+3400 5000 0 1( 0)+ end_sequence"));
  EXPECT_EQ(read_back("addr2line 0x3005 0x2000 -e", joined, encoding()), "/b.c:9 /src/a.c:10 ");
}

TEST_P(DwarfVariant, EveryOperationReadsBack) {
  Unit unit(encoding(), "operations", "/", {0x1000});
  const Die type = add_int(unit);
  unit.address_index({0x1111});
  const uint64_t index = unit.address_index({0x2222});
  const std::array<uint8_t, 4> bytes{1, 2, 3, 0xfe};
  Expression inner(encoding());
  inner.add(op::regval_type, 5, type);
  std::vector<std::string> expected;
  // `@` stands for the type's offset.
  const auto check = [&](const Operation& operation, std::string_view text, const auto&... operands) {
    const Die variable = unit.add(Unit::root, Tag::variable);
    // The operation that follows shows that the reader took as many bytes as were written.
    unit.set_expression(variable, Attribute::location, Expression(encoding()).add(operation, operands...).add(op::nop));
    expected.push_back(concat("(DW_OP_", operation.name, text, "; DW_OP_nop)"));
  };
  for (const Operation& operation : {op::deref,
                                     op::dup,
                                     op::drop,
                                     op::over,
                                     op::swap,
                                     op::rot,
                                     op::xderef,
                                     op::abs,
                                     op::bit_and,
                                     op::div,
                                     op::minus,
                                     op::mod,
                                     op::mul,
                                     op::neg,
                                     op::bit_not,
                                     op::bit_or,
                                     op::plus,
                                     op::shl,
                                     op::shr,
                                     op::shra,
                                     op::bit_xor,
                                     op::eq,
                                     op::ge,
                                     op::gt,
                                     op::le,
                                     op::lt,
                                     op::ne,
                                     op::nop,
                                     op::push_object_address,
                                     op::form_tls_address,
                                     op::call_frame_cfa,
                                     op::stack_value,
                                     op::gnu_uninit}) {
    check(operation, "");
  }
  check(op::gnu_push_tls_address, " or DW_OP_HP_unknown");
  check(op::addr, ": fedcba98", Address{0xfedcba98});
  check(op::const1u, ": 255", 255);
  check(op::const1s, ": -128", -128);
  check(op::const2u, ": 65535", 65535);
  check(op::const2s, ": -32768", -32768);
  check(op::const4u, ": 4294967295", UINT32_MAX);
  check(op::const4s, ": -2147483648", INT32_MIN);
  check(op::const8u, ": 18446744073709551615", UINT64_MAX);
  check(op::const8s, ": -9223372036854775808", INT64_MIN);
  check(op::constu, ": 18446744073709551615", UINT64_MAX);
  check(op::consts, ": -9223372036854775808", INT64_MIN);
  check(op::consts, ": 64", 64);
  check(op::pick, ": 200", 200);
  check(op::plus_uconst, ": 128", 128);
  check(op::lit, "0", 0);
  check(op::lit, "31", 31);
  check(op::reg, "31", 31);
  check(op::breg, "31: -65", 31, -65);
  check(op::regx, ": 300", 300);
  check(op::bregx, ": 300 -2", 300, -2);
  check(op::fbreg, ": -300", -300);
  check(op::piece, ": 130", 130);
  check(op::bit_piece, ": size: 3 offset: 130 ", 3, 130);
  check(op::deref_size, ": 2", 2);
  check(op::xderef_size, ": 2", 2);
  check(op::implicit_value, " 4 byte block: 1 2 3 fe ", bytes);
  check(op::addrx, " <0x1>", index);
  check(op::gnu_addr_index, " <0x1>", index);
  check(op::gnu_const_index, " <0x1>", index);
  check(op::gnu_encoded_addr, concat(": fmt:02 addr:", wide(0x1234).substr(2)), pointer_encoding::udata2,
        Address{0x1234});
  check(op::convert, " <0>", 0);
  for (const Operation& operation :
       {op::call2, op::call4, op::call_ref, op::gnu_parameter_ref, op::gnu_variable_value}) {
    check(operation, ": <@>", type);
  }
  for (const Operation& operation : {op::convert, op::reinterpret, op::gnu_convert, op::gnu_reinterpret}) {
    check(operation, " <@>", type);
  }
  for (const bool gnu : {false, true}) {
    check(gnu ? op::gnu_implicit_pointer : op::implicit_pointer, ": <@> -4", type, -4);
    check(gnu ? op::gnu_entry_value : op::entry_value, ": (DW_OP_regval_type: 5 <@>)", &inner);
    check(gnu ? op::gnu_const_type : op::const_type, ": <@> 4 byte block: 1 2 3 fe ", type, bytes);
    check(gnu ? op::gnu_regval_type : op::regval_type, ": 300 <@>", 300, type);
    check(gnu ? op::gnu_deref_type : op::deref_type, ": 4 <@>", 4, type);
  }
  Sections sections;
  write_unit(sections, "before", 0x2000);
  unit.write(sections);
  // Register names differ by machine.
  const std::string text = std::regex_replace(read_back("readelf --debug-dump=info", sections, encoding()),
                                              std::regex(R"((\d) \((r\d+|xmm14|mm2|r?e?di|ebp)\))"), "$1");
  for (std::string& each : expected) {
    if (const size_t at = each.find('@'); at != std::string::npos) {
      each.replace(at, 1, concat(Hex{unit.offset_of(type)}));
    }
    EXPECT_THAT(text, HasSubstr(each));
  }
}

TEST_P(DwarfVariant, OperationsThatOnlyElfutilsKnowsReadBack) {
  Unit unit(encoding(), "operations", "/", {0x1000});
  const Die type = add_int(unit);
  unit.address_index({0x1111});
  unit.set_expression(
      unit.add(Unit::root, Tag::variable), Attribute::location,
      Expression(encoding()).add(op::constx, unit.address_index({0x2222})).add(op::xderef_type, 4, type));
  Sections sections;
  unit.write(sections);
  const std::string text = read_back("eu-readelf --debug-dump=info", sections, encoding());
  EXPECT_THAT(text, ContainsRegex(R"(constx \[1\] [^ ]*0x0*2222)"));
  EXPECT_THAT(text, HasSubstr(concat("xderef_type 4 [ ", HexDigits{unit.offset_of(type)}, ']')));
}

TEST_P(DwarfVariant, FrameRulesReadBack) {
  for (const Section section : {Section::frame, Section::eh_frame}) {
    Sections sections;
    FrameTable table(sections, section, encoding());
    FrameProgram program({2, -4});
    program.define_cfa(7, 8);
    table.add_common(program, 16);
    program.clear();
    const Expression three = Expression(encoding()).add(op::lit, 3);
    program.advance_to(126);
    program.saved_at(3, -8);
    program.saved_at(70, 8);
    program.advance_to(126 + 128);
    program.remember_state();
    program.define_cfa(6, -8);
    program.define_cfa_offset(-12);
    program.define_cfa_offset(300);
    program.define_cfa_register(5);
    program.define_cfa(three);
    program.advance_to(254 + 512);
    program.saved_at(1, three);
    program.value_is(1, three);
    program.value_is(1, 12);
    program.saved_in(1, 2);
    program.same_value(1);
    program.undefined(1);
    program.advance_to(766 + 0x20000);
    program.restore(3);
    program.restore(70);
    program.restore_state();
    table.add_function({{0x1000}, 0x30000}, program);
    sections[section].link(0, {});
    const std::string text = std::regex_replace(read_back("readelf --debug-dump=frames", sections, encoding()),
                                                std::regex(R"( \([a-z]\w+\)|DW_CFA_|\b0000+|bad register: )"), "");
    EXPECT_THAT(text, HasSubstr("Code alignment factor: 2 Data alignment factor: -4 Return address column: 16"));
    EXPECT_THAT(text, ContainsRegex("pc=1000..0*31000 advance_loc: 126 to 107e offset: r3 at cfa-8 "
                                    "offset_extended_sf: r70 at cfa.8 advance_loc1: 128 to 10fe remember_state "
                                    "def_cfa_sf: r6 ofs -8 def_cfa_offset_sf: -12 def_cfa_offset: 300 "
                                    "def_cfa_register: r5 def_cfa_expression .DW_OP_lit3. advance_loc2: 512 to 12fe "
                                    "expression: r1 .DW_OP_lit3. val_expression: r1 .DW_OP_lit3. "
                                    "val_offset_sf: r1 is cfa.12 register: r1 in r2 same_value: r1 undefined: r1 "
                                    "advance_loc4: 131072 to 0*212fe restore: r3 restore_extended: r70 restore_state"));
  }
}

TEST(Dwarf, GdbRunsBranchesInBothDirections) {
  const Encoding encoding;
  Expression factorial(encoding);
  const Label again = factorial.new_label();
  const Label multiply = factorial.new_label();
  const Label done = factorial.new_label();
  factorial.add(op::lit, 1).add(op::lit, 10).bind(again).add(op::dup).add(op::bra, multiply).add(op::skip, done);
  factorial.bind(multiply).add(op::dup).add(op::rot).add(op::mul).add(op::swap).add(op::lit, 1).add(op::minus);
  factorial.add(op::skip, again).bind(done).add(op::drop).add(op::stack_value);
  Sections sections;
  Unit types(encoding, "types", "/", {0x1000});
  const Die type = add_int(types);
  types.write(sections);
  Unit unit(encoding, "values", "/", {0x1000});
  const Die variable = unit.add(Unit::root, Tag::variable);
  unit.set_text(variable, Attribute::name, "factorial");
  unit.set_outside_reference(variable, Attribute::type, types.offset_of(type));
  unit.set_expression(variable, Attribute::location, factorial);
  unit.write(sections);
  EXPECT_EQ(read_back("gdb -nx -batch -ex 'print factorial' -ex 'whatis factorial'", sections, encoding),
            "$1 = 3628800 type = int ");
}

// No reader at hand takes segment selectors, so these bytes follow DWARF 5 section 7.21.
TEST(Dwarf, AddressRangesAlignTheirTuplesWithinTheSet) {
  Buffer out;
  out.byte(0xff);
  write_address_ranges(out, {5, 4, 4}, 0x20, std::array{SegmentedRange{{{0x1234}, 5}, 7}}, 2);
  EXPECT_THAT(out.take(), testing::ElementsAre(0xff, 36, 0, 0, 0, 2, 0, 0x20, 0, 0, 0, 4, 2, // The header,
                                               0, 0, 0, 0, 0, 0, 0, 0,                       // padded to two tuples.
                                               7, 0, 0x34, 0x12, 0, 0, 5, 0, 0, 0,           //
                                               0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
}

TEST(Dwarf, WhatDoesNotFitIsAnError) {
  const Encoding narrow{4, 4, 4};
  const auto error_adding = [&](const Operation& operation, const auto&... operands) {
    return error_of([&] { Expression(narrow).add(operation, operands...); });
  };
  const std::vector<uint8_t> large(0x10000);
  EXPECT_EQ(error_adding(op::const1u, 256), "DWARF: 0x100 does not fit in 8 bits, in DW_OP_const1u");
  for (const std::string& message :
       {error_adding(op::const1s, 128), error_adding(op::const2s, -32769), error_adding(op::constu, -1),
        error_adding(op::consts, UINT64_MAX), error_adding(op::lit, 32), error_adding(op::addr, Address{1ULL << 32}),
        error_adding(op::const_type, Die{}, large),
        error_adding(op::gnu_encoded_addr, pointer_encoding::sdata2, Address{0x8000})}) {
    EXPECT_THAT(message, HasSubstr("does not fit"));
  }
  for (const std::string& message :
       {error_adding(op::dup, 1), error_adding(op::bregx, 1), error_adding(op::call4, 1)}) {
    EXPECT_THAT(message, HasSubstr("missing, surplus or of the wrong kind"));
  }

  Expression far(narrow);
  const Label end = far.new_label();
  far.add(op::skip, end).add(op::implicit_value, large);
  EXPECT_THAT(error_of([&] { far.encoded(); }), HasSubstr("never bound"));
  EXPECT_THAT(error_of([&] { far.bind(end); }), HasSubstr("does not fit in 16 signed bits"));

  const Expression long_one = Expression(narrow).add(op::implicit_value, large);
  EXPECT_THAT(error_of([&] { ListTable(Section::locations, narrow, {}).add({{}, 1}, long_one); }),
              HasSubstr("16 bits"));
  Unit unit(narrow, "far", "/", {});
  unit.set_block(Unit::root, Attribute::const_value, large);
  unit.set_expression(Unit::root, Attribute::location, Expression(narrow).add(op::call2, add_int(unit)));
  Sections sections;
  EXPECT_THAT(error_of([&] { unit.write(sections); }), HasSubstr("16 bits"));
  EXPECT_THAT(error_of([] { FrameProgram({4, -8}).saved_at(1, -4); }), HasSubstr("no multiple"));
  EXPECT_THAT(error_of([] { FrameProgram({4, -8}).advance_to(2); }), HasSubstr("misaligned"));
}

} // namespace
} // namespace r2rscope::dwarf
