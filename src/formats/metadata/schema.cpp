#include "formats/metadata/schema.h"

namespace r2rscope {
namespace {

using enum Table;
using Kind = ColumnType::Kind;

// NOLINTBEGIN(modernize-avoid-c-style-cast): the casts are those that the compiler makes of template arguments.
template <Table... targets> constexpr std::array<Table, sizeof...(targets)> target_list{targets...};
template <Table... targets> constexpr ColumnType index{Kind::index, target_list<targets...>};
// NOLINTEND(modernize-avoid-c-style-cast)

constexpr ColumnType u16{Kind::u16, {}};
constexpr ColumnType u32{Kind::u32, {}};
constexpr ColumnType string{Kind::string, {}};
constexpr ColumnType guid{Kind::guid, {}};
constexpr ColumnType blob{Kind::blob, {}};

constexpr ColumnType type_def_or_ref = index<type_def, type_ref, type_spec>;
constexpr ColumnType method_def_or_ref = index<method_def, member_ref>;
constexpr ColumnType implementation = index<file, assembly_ref, exported_type>;
constexpr ColumnType has_custom_attribute =
    index<method_def, field, type_ref, type_def, param, interface_impl, member_ref, Table::module, decl_security,
          property, event, stand_alone_sig, module_ref, type_spec, assembly, assembly_ref, file, exported_type,
          manifest_resource, generic_param, generic_param_constraint, method_spec>;
constexpr ColumnType has_custom_debug_information =
    index<method_def, field, type_ref, type_def, param, interface_impl, member_ref, Table::module, decl_security,
          property, event, stand_alone_sig, module_ref, type_spec, assembly, assembly_ref, file, exported_type,
          manifest_resource, generic_param, generic_param_constraint, method_spec, document, local_scope,
          local_variable, local_constant, import_scope>;

constexpr std::array<TableSchema, table_slots> schemas{{
    {"Module table", {u16, string, guid, guid, guid}},
    {"TypeRef table", {index<Table::module, module_ref, assembly_ref, type_ref>, string, string}},
    {"TypeDef table", {u32, string, string, type_def_or_ref, index<field>, index<method_def>}},
    {"FieldPtr table", {index<field>}},
    {"Field table", {u16, string, blob}},
    {"MethodPtr table", {index<method_def>}},
    {"MethodDef table", {u32, u16, u16, string, blob, index<param>}},
    {"ParamPtr table", {index<param>}},
    {"Param table", {u16, u16, string}},
    {"InterfaceImpl table", {index<type_def>, type_def_or_ref}},
    {"MemberRef table", {index<type_def, type_ref, module_ref, method_def, type_spec>, string, blob}},
    {"Constant table", {u16, index<field, param, property>, blob}},
    {"CustomAttribute table", {has_custom_attribute, index<none, none, method_def, member_ref, none>, blob}},
    {"FieldMarshal table", {index<field, param>, blob}},
    {"DeclSecurity table", {u16, index<type_def, method_def, assembly>, blob}},
    {"ClassLayout table", {u16, u32, index<type_def>}},
    {"FieldLayout table", {u32, index<field>}},
    {"StandAloneSig table", {blob}},
    {"EventMap table", {index<type_def>, index<event>}},
    {"EventPtr table", {index<event>}},
    {"Event table", {u16, string, type_def_or_ref}},
    {"PropertyMap table", {index<type_def>, index<property>}},
    {"PropertyPtr table", {index<property>}},
    {"Property table", {u16, string, blob}},
    {"MethodSemantics table", {u16, index<method_def>, index<event, property>}},
    {"MethodImpl table", {index<type_def>, method_def_or_ref, method_def_or_ref}},
    {"ModuleRef table", {string}},
    {"TypeSpec table", {blob}},
    {"ImplMap table", {u16, index<field, method_def>, string, index<module_ref>}},
    {"FieldRVA table", {u32, index<field>}},
    {"EncLog table", {u32, u32}},
    {"EncMap table", {u32}},
    {"Assembly table", {u32, u16, u16, u16, u16, u32, blob, string, string}},
    {"AssemblyProcessor table", {u32}},
    {"AssemblyOS table", {u32, u32, u32}},
    {"AssemblyRef table", {u16, u16, u16, u16, u32, blob, string, string, blob}},
    {"AssemblyRefProcessor table", {u32, index<assembly_ref>}},
    {"AssemblyRefOS table", {u32, u32, u32, index<assembly_ref>}},
    {"File table", {u32, string, blob}},
    {"ExportedType table", {u32, u32, string, string, implementation}},
    {"ManifestResource table", {u32, u32, string, implementation}},
    {"NestedClass table", {index<type_def>, index<type_def>}},
    {"GenericParam table", {u16, u16, index<type_def, method_def>, string}},
    {"MethodSpec table", {method_def_or_ref, blob}},
    {"GenericParamConstraint table", {index<generic_param>, type_def_or_ref}},
    {},
    {},
    {},
    {"Document table", {blob, guid, blob, guid}},
    {"MethodDebugInformation table", {index<document>, blob}},
    {"LocalScope table",
     {index<method_def>, index<import_scope>, index<local_variable>, index<local_constant>, u32, u32}},
    {"LocalVariable table", {u16, u16, string}},
    {"LocalConstant table", {string, blob}},
    {"ImportScope table", {index<import_scope>, blob}},
    {"StateMachineMethod table", {index<method_def>, index<method_def>}},
    {"CustomDebugInformation table", {has_custom_debug_information, guid, blob}},
}};

} // namespace

const TableSchema& schema_of(Table table) { return schemas.at(static_cast<size_t>(table)); }

} // namespace r2rscope
