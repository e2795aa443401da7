#include "formats/metadata/state_machines.h"

#include <set>
#include <string>
#include <utility>

namespace r2rscope {
namespace {

/// From an attribute whose one argument is a type, written as `Outer+Inner` with backslashes before punctuation.
std::string innermost_type_name(Bytes attribute_value) {
  ByteReader reader(attribute_value.as("state machine attribute"), 2);
  std::string name;
  bool is_escaped = false;
  for (const char character : reader.take(read_compressed(reader)).chars()) {
    if (std::exchange(is_escaped, false) || (character != '\\' && character != '+')) {
      name += character;
    } else if (character == '+') {
      name.clear();
    } else {
      is_escaped = true;
    }
  }
  return name;
}

/// The enclosing type and the name of each.
std::set<std::pair<Token, std::string>> state_machine_types(const Assembly& assembly, std::span<const Token> methods) {
  const Metadata& metadata = assembly.metadata();
  std::set<std::pair<Token, std::string>> types;
  for (const Token method : methods) {
    const RowRange rows = metadata.find_rows(column::attribute_parent, method);
    for (uint32_t row = rows.first; row < rows.end; ++row) {
      const Token attribute = assembly.owner_of(metadata.token(column::attribute_constructor, row));
      const std::string_view name =
          table_of(attribute) != Table::type_spec ? assembly.type_name(attribute).text : std::string_view();
      if (name.starts_with("System.Runtime.CompilerServices.") && name.ends_with("StateMachineAttribute")) {
        types.emplace(assembly.owner_of(method), innermost_type_name(metadata.blob(column::attribute_value, row)));
      }
    }
  }
  return types;
}

} // namespace

std::vector<Token> move_next_methods(const Assembly& assembly, std::span<const Token> methods) {
  const Metadata& metadata = assembly.metadata();
  std::set<std::pair<Token, std::string>> wanted = state_machine_types(assembly, methods);
  std::vector<Token> found;
  for (uint32_t row = 1; !wanted.empty() && row <= metadata.rows(Table::nested_class); ++row) {
    const uint32_t type = metadata.value(column::nested_class, row);
    const std::string name(metadata.string(column::type_def_name, type));
    if (wanted.erase({metadata.token(column::enclosing_class, row), name}) == 0) {
      continue;
    }
    for (const uint32_t member : metadata.list(column::type_def_methods, type)) {
      if (metadata.string(column::method_name, member) == "MoveNext") {
        found.push_back(make_token(Table::method_def, member));
      }
    }
  }
  return found;
}

} // namespace r2rscope
