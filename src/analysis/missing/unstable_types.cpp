#include "analysis/missing/unstable_types.h"

#include "base/limits.h"

namespace r2rscope {

std::optional<Reason> UnstableTypes::of_owner(Token type) const {
  const std::string& name = assembly_.type_name(type).text;
  if (name == "System.Numerics.Vector" && !assembly_.type_name(type).arities.empty()) {
    return Reason::vector_t;
  }
  return name.starts_with("System.Runtime.Intrinsics.") ? std::optional(Reason::hardware_intrinsics) : std::nullopt;
}

std::optional<Reason> UnstableTypes::of(const TypeNode& type, unsigned depth) {
  const TypeList children = TypeList::children_of(type);
  switch (type.element) {
  case Element::value_type: return of_struct(type.token(), depth);
  case Element::required_modifier:
  case Element::optional_modifier: return of(children.front(), depth);
  case Element::generic_instance: break;
  default: return std::nullopt;
  }
  if (children.front().element != Element::value_type) {
    return std::nullopt;
  }
  std::optional<Reason> reason = of(children.front(), depth);
  const std::string& name = assembly_.type_name(children.front().token()).text;
  if (name == "System.Nullable" || name == "System.ValueTuple" || name == "System.Collections.Generic.KeyValuePair") {
    for (TypeList each = children.rest(); !each.empty() && !reason; each = each.rest()) {
      reason = of(each.front(), depth + 1);
    }
  }
  return reason;
}

std::optional<Reason> UnstableTypes::of_struct(Token type, unsigned depth) {
  constexpr uint32_t static_field = 0x10;
  // A struct that holds itself, as the primitive types do, finds this entry.
  if (const auto [known, is_new] = structs_.emplace(type, std::nullopt); !is_new) {
    return known->second;
  }
  if (depth > limits::signature_depth) {
    fail(Problem::limit, "structs hold each other past the limit of ", limits::signature_depth);
  }
  const std::string& name = assembly_.type_name(type).text;
  if (name == "System.Int128" || name == "System.UInt128") {
    return structs_[type] = Reason::unstable_layout;
  }
  if (!assembly_.type_name(type).arities.empty() && of_owner(type)) {
    return structs_[type] = of_owner(type);
  }
  const Metadata& metadata = assembly_.metadata();
  if (table_of(type) != Table::type_def) {
    return std::nullopt;
  }
  TypeStore types;
  for (const uint32_t row : metadata.list(column::type_def_fields, row_of(type))) {
    if ((metadata.value(column::field_flags, row) & static_field) == 0) {
      ByteReader reader(metadata.blob(column::field_signature, row).as("field signature"), 1);
      const Types field = types.read(reader, module_, module_);
      if (const std::optional<Reason> reason = of(types[field].front(), depth + 1)) {
        return structs_[type] = reason;
      }
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
