#pragma once

#include "base/text.h"

#include <cstdint>

namespace r2rscope {

/// The tables of ECMA-335 II.22, by number.
enum class Table : uint8_t {
  module = 0x00,
  type_ref = 0x01,
  type_def = 0x02,
  field_ptr = 0x03,
  field = 0x04,
  method_ptr = 0x05,
  method_def = 0x06,
  param_ptr = 0x07,
  param = 0x08,
  interface_impl = 0x09,
  member_ref = 0x0a,
  constant = 0x0b,
  custom_attribute = 0x0c,
  field_marshal = 0x0d,
  decl_security = 0x0e,
  class_layout = 0x0f,
  field_layout = 0x10,
  stand_alone_sig = 0x11,
  event_map = 0x12,
  event_ptr = 0x13,
  event = 0x14,
  property_map = 0x15,
  property_ptr = 0x16,
  property = 0x17,
  method_semantics = 0x18,
  method_impl = 0x19,
  module_ref = 0x1a,
  type_spec = 0x1b,
  impl_map = 0x1c,
  field_rva = 0x1d,
  enc_log = 0x1e,
  enc_map = 0x1f,
  assembly = 0x20,
  assembly_processor = 0x21,
  assembly_os = 0x22,
  assembly_ref = 0x23,
  assembly_ref_processor = 0x24,
  assembly_ref_os = 0x25,
  file = 0x26,
  exported_type = 0x27,
  manifest_resource = 0x28,
  nested_class = 0x29,
  generic_param = 0x2a,
  method_spec = 0x2b,
  generic_param_constraint = 0x2c,
  /// This and the next seven are a portable PDB's.
  document = 0x30,
  method_debug_information = 0x31,
  local_scope = 0x32,
  local_variable = 0x33,
  local_constant = 0x34,
  import_scope = 0x35,
  state_machine_method = 0x36,
  custom_debug_information = 0x37,
  /// Fills the unused tags of a coded index.
  none = 0x3f,
  user_string = 0x70,
};

/// A table in the top byte and a row, counted from 1, below it.
enum class Token : uint32_t {};

constexpr uint32_t max_row = 0xffffff;

constexpr uint32_t raw(Token token) { return static_cast<uint32_t>(token); }
constexpr Table table_of(Token token) { return static_cast<Table>(raw(token) >> 24); }
constexpr uint32_t row_of(Token token) { return raw(token) & max_row; }

/// A row too large for a token becomes the largest one, which is past the end of any real table.
constexpr Token make_token(Table table, uint32_t row) {
  return Token{(uint32_t{static_cast<uint8_t>(table)} << 24) | (row < max_row ? row : max_row)};
}

inline Text& operator<<(Text& out, Token token) { return out << Hex{raw(token), 8}; }

/// Which assembly's metadata a token belongs to, in the numbering of the image that mentions it.
enum class ModuleIndex : uint32_t {};

constexpr uint32_t raw(ModuleIndex module) { return static_cast<uint32_t>(module); }

} // namespace r2rscope
