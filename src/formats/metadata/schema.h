#pragma once

// The columns of each metadata table (ECMA-335 II.22) and the coded indices among them (II.24.2.6).

#include "formats/metadata/token.h"

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace r2rscope {

constexpr size_t table_slots = 64;
constexpr size_t max_columns = 9;

struct ColumnType {
  enum class Kind : uint8_t { absent, u16, u32, string, guid, blob, index };
  Kind kind = Kind::absent;
  /// For an index: the table that each tag selects. A plain index has one.
  std::span<const Table> targets;
};

struct TableSchema {
  /// A literal; null for a table that we do not know.
  const char* name = nullptr;
  std::array<ColumnType, max_columns> columns;
};

const TableSchema& schema_of(Table table);

struct Column {
  Table table;
  uint8_t index;
};

namespace column {

constexpr Column module_mvid{Table::module, 2};
constexpr Column type_ref_scope{Table::type_ref, 0};
constexpr Column type_ref_name{Table::type_ref, 1};
constexpr Column type_ref_namespace{Table::type_ref, 2};
constexpr Column type_def_flags{Table::type_def, 0};
constexpr Column type_def_name{Table::type_def, 1};
constexpr Column type_def_namespace{Table::type_def, 2};
constexpr Column type_def_base{Table::type_def, 3};
constexpr Column type_def_fields{Table::type_def, 4};
constexpr Column type_def_methods{Table::type_def, 5};
constexpr Column field_flags{Table::field, 0};
constexpr Column field_name{Table::field, 1};
constexpr Column field_signature{Table::field, 2};
constexpr Column method_rva{Table::method_def, 0};
constexpr Column method_impl_flags{Table::method_def, 1};
constexpr Column method_flags{Table::method_def, 2};
constexpr Column method_name{Table::method_def, 3};
constexpr Column method_signature{Table::method_def, 4};
constexpr Column method_params{Table::method_def, 5};
constexpr Column param_flags{Table::param, 0};
constexpr Column param_sequence{Table::param, 1};
constexpr Column param_name{Table::param, 2};
constexpr Column member_ref_parent{Table::member_ref, 0};
constexpr Column member_ref_name{Table::member_ref, 1};
constexpr Column member_ref_signature{Table::member_ref, 2};
constexpr Column attribute_parent{Table::custom_attribute, 0};
constexpr Column attribute_constructor{Table::custom_attribute, 1};
constexpr Column class_layout_packing{Table::class_layout, 0};
constexpr Column class_layout_size{Table::class_layout, 1};
constexpr Column class_layout_type{Table::class_layout, 2};
constexpr Column field_layout_offset{Table::field_layout, 0};
constexpr Column field_layout_field{Table::field_layout, 1};
constexpr Column module_ref_name{Table::module_ref, 0};
constexpr Column type_spec_signature{Table::type_spec, 0};
constexpr Column import_flags{Table::impl_map, 0};
constexpr Column import_member{Table::impl_map, 1};
constexpr Column import_name{Table::impl_map, 2};
constexpr Column import_library{Table::impl_map, 3};
constexpr Column field_rva_address{Table::field_rva, 0};
constexpr Column field_rva_field{Table::field_rva, 1};
constexpr Column assembly_name{Table::assembly, 7};
constexpr Column assembly_ref_name{Table::assembly_ref, 6};
constexpr Column exported_type_name{Table::exported_type, 2};
constexpr Column exported_type_namespace{Table::exported_type, 3};
constexpr Column exported_type_scope{Table::exported_type, 4};
constexpr Column nested_class{Table::nested_class, 0};
constexpr Column enclosing_class{Table::nested_class, 1};
constexpr Column generic_param_number{Table::generic_param, 0};
constexpr Column generic_param_owner{Table::generic_param, 2};
constexpr Column generic_param_name{Table::generic_param, 3};
constexpr Column method_spec_method{Table::method_spec, 0};
constexpr Column method_spec_arguments{Table::method_spec, 1};
constexpr Column stand_alone_signature{Table::stand_alone_sig, 0};
constexpr Column attribute_value{Table::custom_attribute, 2};

constexpr Column document_name{Table::document, 0};
constexpr Column document_hash{Table::document, 1};
constexpr Column document_checksum{Table::document, 2};
constexpr Column method_document{Table::method_debug_information, 0};
constexpr Column method_sequence_points{Table::method_debug_information, 1};
constexpr Column scope_method{Table::local_scope, 0};
constexpr Column scope_variables{Table::local_scope, 2};
constexpr Column scope_start{Table::local_scope, 4};
constexpr Column scope_length{Table::local_scope, 5};
constexpr Column local_flags{Table::local_variable, 0};
constexpr Column local_slot{Table::local_variable, 1};
constexpr Column local_name{Table::local_variable, 2};
constexpr Column state_machine_move_next{Table::state_machine_method, 0};
constexpr Column state_machine_kickoff{Table::state_machine_method, 1};
constexpr Column custom_debug_parent{Table::custom_debug_information, 0};
constexpr Column custom_debug_kind{Table::custom_debug_information, 1};
constexpr Column custom_debug_value{Table::custom_debug_information, 2};

} // namespace column

} // namespace r2rscope
