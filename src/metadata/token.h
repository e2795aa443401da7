#pragma once

#include "base/text.h"

#include <cstdint>

namespace r2rscope {

/// The tables of ECMA-335 II.22, by number.
enum class Table : uint8_t {
  module,
  type_ref,
  type_def,
  field_ptr,
  field,
  method_ptr,
  method_def,
  param_ptr,
  param,
  interface_impl,
  member_ref,
  constant,
  custom_attribute,
  field_marshal,
  decl_security,
  class_layout,
  field_layout,
  stand_alone_sig,
  event_map,
  event_ptr,
  event,
  property_map,
  property_ptr,
  property,
  method_semantics,
  method_impl,
  module_ref,
  type_spec,
  impl_map,
  field_rva,
  enc_log,
  enc_map,
  assembly,
  assembly_processor,
  assembly_os,
  assembly_ref,
  assembly_ref_processor,
  assembly_ref_os,
  file,
  exported_type,
  manifest_resource,
  nested_class,
  generic_param,
  method_spec,
  generic_param_constraint,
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
