#pragma once

// Codes from chapter 7 of DWARF 5. The writer takes any other tag or attribute by its number.

#include <cstdint>

namespace r2rscope::dwarf {

enum class Tag : uint16_t {
  array_type = 0x01,
  formal_parameter = 0x05,
  lexical_block = 0x0b,
  member = 0x0d,
  pointer_type = 0x0f,
  compile_unit = 0x11,
  structure_type = 0x13,
  typedef_name = 0x16,
  inlined_subroutine = 0x1d,
  subrange_type = 0x21,
  base_type = 0x24,
  subprogram = 0x2e,
  variable = 0x34,
  dwarf_procedure = 0x36,
  lo_user = 0x4080,
};

enum class Attribute : uint16_t {
  location = 0x02,
  name = 0x03,
  byte_size = 0x0b,
  stmt_list = 0x10,
  low_pc = 0x11,
  high_pc = 0x12,
  language = 0x13,
  comp_dir = 0x1b,
  const_value = 0x1c,
  inlined = 0x20,
  producer = 0x25,
  abstract_origin = 0x31,
  artificial = 0x34,
  count = 0x37,
  data_member_location = 0x38,
  decl_file = 0x3a,
  decl_line = 0x3b,
  declaration = 0x3c,
  encoding = 0x3e,
  external = 0x3f,
  frame_base = 0x40,
  type = 0x49,
  ranges = 0x55,
  call_column = 0x57,
  call_file = 0x58,
  call_line = 0x59,
  linkage_name = 0x6e,
  addr_base = 0x73,
  gnu_addr_base = 0x2133,
};

enum class Form : uint8_t {
  addr = 0x01,
  string = 0x08,
  block = 0x09,
  data1 = 0x0b,
  sdata = 0x0d,
  strp = 0x0e,
  udata = 0x0f,
  ref_addr = 0x10,
  ref4 = 0x13,
  ref8 = 0x14,
  sec_offset = 0x17,
  exprloc = 0x18,
  flag_present = 0x19,
};

/// DW_ATE
namespace base_encoding {
constexpr uint8_t boolean = 0x02;
constexpr uint8_t floating = 0x04;
constexpr uint8_t signed_integer = 0x05;
constexpr uint8_t unsigned_integer = 0x07;
constexpr uint8_t utf = 0x10;
} // namespace base_encoding

constexpr uint8_t language_c99 = 0x0c;
/// DW_INL_inlined
constexpr uint8_t was_inlined = 1;

} // namespace r2rscope::dwarf
