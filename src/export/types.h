#pragma once

// .NET types as entries of one unit. The runtime lays classes and structs out when it loads them, so they have names
// and no members. Strings and arrays have fixed layouts.

#include "base/key_index.h"
#include "export/context.h"
#include "formats/dwarf/unit.h"
#include "model/name_printer.h"

#include <array>
#include <optional>
#include <vector>

namespace r2rscope {

class TypeEntries {
public:
  explicit TypeEntries(const ExportContext& context);

  /// Forgets the entries of the unit before.
  void start_unit(dwarf::Unit& unit);
  /// Generic parameters stand for these from now on. The lists must stay valid.
  void start_method(const Assembly& assembly, const Method& method, TypeList type_arguments, TypeList method_arguments);

  dwarf::Die of(const TypeNode& type);
  dwarf::Die pointer_to_object(const TypeNode& type);
  /// For a value of which only the place is known.
  dwarf::Die word() { return of_primitive(Element::native_uint); }

private:
  dwarf::Die of_primitive(Element element);
  dwarf::Die of_value_type(const TypeNode& type);
  std::optional<Element> enum_element(const TypeNode& type) const;
  std::string_view key_of(const TypeNode& type, bool as_value);
  template <class Make> dwarf::Die find_or_make(const TypeNode& type, bool as_value, const Make& make);
  dwarf::Die named_structure(const TypeNode& type);
  dwarf::Die make_structure(const TypeNode& type);
  void add_sequence_members(dwarf::Die structure, dwarf::Die element, bool is_string);
  dwarf::Die pointer_to(std::optional<dwarf::Die> target);
  dwarf::Die add_named(dwarf::Tag tag);

  const ExportContext& context_;
  NamePrinter names_;
  Text name_;
  TypeList type_arguments_;
  TypeList method_arguments_;
  dwarf::Unit* unit_ = nullptr;
  std::array<std::optional<dwarf::Die>, 32> primitives_;
  Token method_{};
  Token owner_{};
  ModuleIndex module_{};
  ByteWriter key_;
  /// Entries by the structure of a type, which costs less to find than its name.
  KeyIndex by_nodes_;
  KeyIndex structures_;
  /// By the entry pointed to, with the root for `void`. The root where there is none yet.
  std::vector<dwarf::Die> pointers_;
};

} // namespace r2rscope
