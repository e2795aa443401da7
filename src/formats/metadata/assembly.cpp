#include "formats/metadata/assembly.h"

#include "base/escape.h"
#include "base/limits.h"

#include <charconv>
#include <ranges>

namespace r2rscope {
namespace {

constexpr uint32_t param_in = 1;
constexpr uint32_t param_out = 2;

struct NamePart {
  std::string_view name_space;
  std::string_view name;
  /// The enclosing type, or a token of another table if there is none.
  Token scope{};
};

NamePart name_part(const Metadata& metadata, Token type) {
  const uint32_t row = row_of(type);
  if (table_of(type) == Table::type_ref) {
    return {metadata.string(column::type_ref_namespace, row), metadata.string(column::type_ref_name, row),
            metadata.token(column::type_ref_scope, row)};
  }
  if (table_of(type) == Table::exported_type) {
    return {metadata.string(column::exported_type_namespace, row), metadata.string(column::exported_type_name, row),
            metadata.token(column::exported_type_scope, row)};
  }
  const RowRange nesting = metadata.find_rows(column::nested_class, type);
  return {metadata.string(column::type_def_namespace, row), metadata.string(column::type_def_name, row),
          nesting.size() > 0 ? metadata.token(column::enclosing_class, nesting.first) : Token{}};
}

/// Removes a suffix such as `` `2 `` and returns its number, or 0.
uint32_t take_arity(std::string_view& name) {
  const size_t tick = name.rfind('`');
  uint32_t count = 0;
  if (tick == std::string_view::npos || std::from_chars(name.begin() + tick + 1, name.end(), count).ptr != name.end()) {
    return 0;
  }
  name = count > 0 ? name.substr(0, tick) : name;
  return count;
}

} // namespace

Assembly::Assembly(Bytes root)
    : metadata_(root), type_names_(size_t{metadata_.rows(Table::type_def)} + metadata_.rows(Table::type_ref) +
                                   metadata_.rows(Table::exported_type)) {}

const TypeName& Assembly::type_name(Token type) const {
  size_t first = 0;
  for (const Table table : {Table::type_def, Table::type_ref, Table::exported_type}) {
    if (table_of(type) == table && row_of(type) - 1 < metadata_.rows(table)) {
      return type_names_[first + row_of(type) - 1].get([&] { return make_type_name(type); });
    }
    first += metadata_.rows(table);
  }
  metadata_.fail_token(type, "type");
}

TypeName Assembly::make_type_name(Token type) const {
  std::vector<NamePart> parts{name_part(metadata_, type)};
  while (table_of(parts.back().scope) == table_of(type) && row_of(parts.back().scope) != 0) {
    if (parts.size() > limits::signature_depth) {
      fail(Problem::limit, "type ", type, " is nested past the limit of ", limits::signature_depth);
    }
    parts.push_back(name_part(metadata_, parts.back().scope));
  }
  TypeName result;
  Text text;
  Separator dot(".");
  for (NamePart& part : std::views::reverse(parts)) {
    if (!part.name_space.empty()) {
      text << dot << Escaped{part.name_space};
      result.namespace_size = &part == &parts.back() ? static_cast<uint32_t>(text.size()) : result.namespace_size;
    }
    const uint32_t arity = take_arity(part.name);
    text << dot << Escaped{part.name};
    if (text.size() > limits::name_length) {
      fail(Problem::limit, "the name of type ", type, " is past the limit of ", limits::name_length, " bytes");
    }
    if (arity > 0) {
      result.arities.push_back({static_cast<uint32_t>(text.size()), arity});
    }
  }
  result.text = text.view();
  if (table_of(type) == Table::type_def) {
    result.generic_parameters = metadata_.find_rows(column::generic_param_owner, type);
  }
  return result;
}

Token Assembly::owner_of(Token member) const {
  if (table_of(member) == Table::member_ref) {
    return metadata_.token(column::member_ref_parent, row_of(member));
  }
  const bool is_field = table_of(member) == Table::field;
  const std::vector<uint32_t>& owners = (is_field ? field_owners_ : method_owners_).get([&] {
    return metadata_.list_owners(is_field ? column::type_def_fields : column::type_def_methods);
  });
  if (row_of(member) >= owners.size()) {
    metadata_.fail_token(member, "member");
  }
  return make_token(Table::type_def, owners[row_of(member)]);
}

std::string_view Assembly::member_name(Token member) const {
  switch (table_of(member)) {
  case Table::method_def: return metadata_.string(column::method_name, row_of(member));
  case Table::member_ref: return metadata_.string(column::member_ref_name, row_of(member));
  case Table::field: return metadata_.string(column::field_name, row_of(member));
  default: metadata_.fail_token(member, "member");
  }
}

Bytes Assembly::member_signature(Token member) const {
  switch (table_of(member)) {
  case Table::method_def: return metadata_.blob(column::method_signature, row_of(member));
  case Table::member_ref: return metadata_.blob(column::member_ref_signature, row_of(member));
  case Table::field: return metadata_.blob(column::field_signature, row_of(member));
  default: metadata_.fail_token(member, "member");
  }
}

Parameter Assembly::parameter(Token method, uint32_t index) const {
  if (table_of(method) != Table::method_def) {
    return {};
  }
  // Rows are in order of sequence, any may be absent, and sequence 0 is the result's: so search back from the last
  // row that the parameter could have.
  for (const uint32_t row :
       metadata_.list(column::method_params, row_of(method)) | std::views::take(index + 2) | std::views::reverse) {
    const uint32_t sequence = metadata_.value(column::param_sequence, row);
    if (sequence == index + 1) {
      const uint32_t flags = metadata_.value(column::param_flags, row);
      return {metadata_.string(column::param_name, row), (flags & param_in) != 0, (flags & param_out) != 0};
    }
    if (sequence <= index) {
      break;
    }
  }
  return {};
}

void Assembly::prefetch_method(Token method) const {
  constexpr uint32_t most_parameters = 8;
  if (table_of(method) != Table::method_def) {
    return;
  }
  metadata_.prefetch_string(column::method_name, row_of(method));
  metadata_.prefetch_blob(column::method_signature, row_of(method));
  for (const uint32_t row : metadata_.list(column::method_params, row_of(method)) | std::views::take(most_parameters)) {
    metadata_.prefetch_string(column::param_name, row);
  }
}

RowRange Assembly::generic_parameters(Token owner) const {
  switch (table_of(owner)) {
  case Table::type_def: return type_name(owner).generic_parameters;
  case Table::method_def: return metadata_.find_rows(column::generic_param_owner, owner);
  default: return {};
  }
}

std::optional<Token> Assembly::interface_method(Token type, uint32_t slot) const {
  constexpr uint32_t interface_flag = 0x20;
  constexpr uint32_t virtual_flag = 0x40;
  if (table_of(type) != Table::type_def ||
      (metadata_.value(column::type_def_flags, row_of(type)) & interface_flag) == 0) {
    return std::nullopt;
  }
  for (const uint32_t row : metadata_.list(column::type_def_methods, row_of(type))) {
    if ((metadata_.value(column::method_flags, row) & virtual_flag) != 0 && slot-- == 0) {
      return make_token(Table::method_def, row);
    }
  }
  return std::nullopt;
}

std::optional<Bytes> Assembly::attribute_value(Token parent, std::string_view attribute_type) const {
  const RowRange rows = metadata_.find_rows(column::attribute_parent, parent);
  for (uint32_t row = rows.first; row < rows.end; ++row) {
    const Token type = owner_of(metadata_.token(column::attribute_constructor, row));
    if (table_of(type) != Table::type_spec && type_name(type).text == attribute_type) {
      return metadata_.blob(column::attribute_value, row);
    }
  }
  return std::nullopt;
}

} // namespace r2rscope
