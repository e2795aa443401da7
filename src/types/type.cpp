#include "types/type.h"

#include "base/escape.h"
#include "model/name_printer.h"
#include "types/type_assemblies.h"

namespace r2rscope {
namespace {

/// Arguments can be shared, so that a type of a few parts has a name of millions.
constexpr unsigned deepest_short_name = 3;

void print_type_within(Text& out, const Type& type, unsigned depth);

void print_defined_type(Text& out, const Type& type, unsigned depth) {
  const std::string_view name = type.assembly->metadata().string(column::type_def_name, row_of(type.definition));
  const size_t tick = name.rfind('`');
  out << Escaped{name.substr(0, tick)};
  if (tick == std::string_view::npos || type.arguments.empty()) {
    return;
  }
  Separator comma;
  out << '<';
  for (const Type* argument : type.arguments) {
    print_type_within(out << comma, *argument, depth + 1);
  }
  out << '>';
}

void print_type_within(Text& out, const Type& type, unsigned depth) {
  if (depth > deepest_short_name) {
    out << "...";
  } else if (type.assembly != nullptr) {
    print_defined_type(out, type, depth);
  } else if (type.kind == TypeKind::array) {
    out << "Array";
  } else if (type.target == nullptr) {
    const std::string_view keyword = keyword_for(type.element);
    out << (keyword.empty() || type.kind == TypeKind::unknown ? "?" : keyword);
  } else if (type.kind == TypeKind::by_ref) {
    print_type_within(out << "ref ", *type.target, depth + 1);
  } else {
    print_type_within(out, *type.target, depth + 1);
    out << (type.kind == TypeKind::vector ? "[]" : "*");
  }
}

} // namespace

void print_short_name(Text& out, const Type& type) { print_type_within(out, type, 0); }

void print_full_name(Text& out, const TypeField& field) {
  out << field.owner->assembly->assembly->type_name(field.owner->definition).text << '.' << field.name;
}

} // namespace r2rscope
