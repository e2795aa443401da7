#pragma once

// The table of expression operations: those of DWARF 5 (section 7.7.1), and GNU's (binutils' dwarf2.def).

#include <array>
#include <cstdint>
#include <string_view>

namespace r2rscope::dwarf {

enum class Operand : uint8_t {
  none,
  u8,
  u16,
  u32,
  u64,
  s8,
  s16,
  s32,
  s64,
  uleb,
  sleb,
  /// 0 to 31, added to the operation's code.
  in_code,
  address,
  /// In the pointer encoding that the operand before it gives.
  encoded_address,
  /// Stored as a distance from the end of the operation.
  label,
  die16,
  die32,
  die_in_section,
  /// The Die of a base type.
  type,
  /// The same, or the number 0.
  type_or_generic,
  /// Bytes, after their count.
  block,
  /// Up to 255 bytes.
  short_block,
  expression,
};

struct Operation {
  uint8_t code = 0;
  /// What follows `DW_OP_`.
  std::string_view name;
  std::array<Operand, 2> operands{};
};

namespace op {
inline constexpr Operation addr{0x03, "addr", {Operand::address}};
inline constexpr Operation deref{0x06, "deref"};
inline constexpr Operation const1u{0x08, "const1u", {Operand::u8}};
inline constexpr Operation const1s{0x09, "const1s", {Operand::s8}};
inline constexpr Operation const2u{0x0a, "const2u", {Operand::u16}};
inline constexpr Operation const2s{0x0b, "const2s", {Operand::s16}};
inline constexpr Operation const4u{0x0c, "const4u", {Operand::u32}};
inline constexpr Operation const4s{0x0d, "const4s", {Operand::s32}};
inline constexpr Operation const8u{0x0e, "const8u", {Operand::u64}};
inline constexpr Operation const8s{0x0f, "const8s", {Operand::s64}};
inline constexpr Operation constu{0x10, "constu", {Operand::uleb}};
inline constexpr Operation consts{0x11, "consts", {Operand::sleb}};
inline constexpr Operation dup{0x12, "dup"};
inline constexpr Operation drop{0x13, "drop"};
inline constexpr Operation over{0x14, "over"};
inline constexpr Operation pick{0x15, "pick", {Operand::u8}};
inline constexpr Operation swap{0x16, "swap"};
inline constexpr Operation rot{0x17, "rot"};
inline constexpr Operation xderef{0x18, "xderef"};
inline constexpr Operation abs{0x19, "abs"};
inline constexpr Operation bit_and{0x1a, "and"};
inline constexpr Operation div{0x1b, "div"};
inline constexpr Operation minus{0x1c, "minus"};
inline constexpr Operation mod{0x1d, "mod"};
inline constexpr Operation mul{0x1e, "mul"};
inline constexpr Operation neg{0x1f, "neg"};
inline constexpr Operation bit_not{0x20, "not"};
inline constexpr Operation bit_or{0x21, "or"};
inline constexpr Operation plus{0x22, "plus"};
inline constexpr Operation plus_uconst{0x23, "plus_uconst", {Operand::uleb}};
inline constexpr Operation shl{0x24, "shl"};
inline constexpr Operation shr{0x25, "shr"};
inline constexpr Operation shra{0x26, "shra"};
inline constexpr Operation bit_xor{0x27, "xor"};
inline constexpr Operation bra{0x28, "bra", {Operand::label}};
inline constexpr Operation eq{0x29, "eq"};
inline constexpr Operation ge{0x2a, "ge"};
inline constexpr Operation gt{0x2b, "gt"};
inline constexpr Operation le{0x2c, "le"};
inline constexpr Operation lt{0x2d, "lt"};
inline constexpr Operation ne{0x2e, "ne"};
inline constexpr Operation skip{0x2f, "skip", {Operand::label}};
inline constexpr Operation lit{0x30, "lit", {Operand::in_code}};
inline constexpr Operation reg{0x50, "reg", {Operand::in_code}};
inline constexpr Operation breg{0x70, "breg", {Operand::in_code, Operand::sleb}};
inline constexpr Operation regx{0x90, "regx", {Operand::uleb}};
inline constexpr Operation fbreg{0x91, "fbreg", {Operand::sleb}};
inline constexpr Operation bregx{0x92, "bregx", {Operand::uleb, Operand::sleb}};
inline constexpr Operation piece{0x93, "piece", {Operand::uleb}};
inline constexpr Operation deref_size{0x94, "deref_size", {Operand::u8}};
inline constexpr Operation xderef_size{0x95, "xderef_size", {Operand::u8}};
inline constexpr Operation nop{0x96, "nop"};
inline constexpr Operation push_object_address{0x97, "push_object_address"};
inline constexpr Operation call2{0x98, "call2", {Operand::die16}};
inline constexpr Operation call4{0x99, "call4", {Operand::die32}};
inline constexpr Operation call_ref{0x9a, "call_ref", {Operand::die_in_section}};
inline constexpr Operation form_tls_address{0x9b, "form_tls_address"};
inline constexpr Operation call_frame_cfa{0x9c, "call_frame_cfa"};
inline constexpr Operation bit_piece{0x9d, "bit_piece", {Operand::uleb, Operand::uleb}};
inline constexpr Operation implicit_value{0x9e, "implicit_value", {Operand::block}};
inline constexpr Operation stack_value{0x9f, "stack_value"};
inline constexpr Operation implicit_pointer{0xa0, "implicit_pointer", {Operand::die_in_section, Operand::sleb}};
inline constexpr Operation addrx{0xa1, "addrx", {Operand::uleb}};
inline constexpr Operation constx{0xa2, "constx", {Operand::uleb}};
inline constexpr Operation entry_value{0xa3, "entry_value", {Operand::expression}};
inline constexpr Operation const_type{0xa4, "const_type", {Operand::type, Operand::short_block}};
inline constexpr Operation regval_type{0xa5, "regval_type", {Operand::uleb, Operand::type}};
inline constexpr Operation deref_type{0xa6, "deref_type", {Operand::u8, Operand::type}};
inline constexpr Operation xderef_type{0xa7, "xderef_type", {Operand::u8, Operand::type}};
inline constexpr Operation convert{0xa8, "convert", {Operand::type_or_generic}};
inline constexpr Operation reinterpret{0xa9, "reinterpret", {Operand::type_or_generic}};
inline constexpr Operation gnu_push_tls_address{0xe0, "GNU_push_tls_address"};
inline constexpr Operation gnu_uninit{0xf0, "GNU_uninit"};
inline constexpr Operation gnu_encoded_addr{0xf1, "GNU_encoded_addr", {Operand::u8, Operand::encoded_address}};
inline constexpr Operation gnu_implicit_pointer{0xf2, "GNU_implicit_pointer", {Operand::die_in_section, Operand::sleb}};
inline constexpr Operation gnu_entry_value{0xf3, "GNU_entry_value", {Operand::expression}};
inline constexpr Operation gnu_const_type{0xf4, "GNU_const_type", {Operand::type, Operand::short_block}};
inline constexpr Operation gnu_regval_type{0xf5, "GNU_regval_type", {Operand::uleb, Operand::type}};
inline constexpr Operation gnu_deref_type{0xf6, "GNU_deref_type", {Operand::u8, Operand::type}};
inline constexpr Operation gnu_convert{0xf7, "GNU_convert", {Operand::type_or_generic}};
inline constexpr Operation gnu_reinterpret{0xf9, "GNU_reinterpret", {Operand::type_or_generic}};
inline constexpr Operation gnu_parameter_ref{0xfa, "GNU_parameter_ref", {Operand::die32}};
inline constexpr Operation gnu_addr_index{0xfb, "GNU_addr_index", {Operand::uleb}};
inline constexpr Operation gnu_const_index{0xfc, "GNU_const_index", {Operand::uleb}};
inline constexpr Operation gnu_variable_value{0xfd, "GNU_variable_value", {Operand::die_in_section}};
} // namespace op

} // namespace r2rscope::dwarf
