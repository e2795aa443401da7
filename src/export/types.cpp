#include "export/types.h"

namespace r2rscope {
namespace {

using dwarf::Attribute;
using dwarf::Die;
using dwarf::Tag;
using dwarf::Unit;

struct Primitive {
  uint8_t encoding = 0;
  /// 0 for that of a pointer.
  uint8_t size = 0;
};

constexpr Element utf16_char{0x03};
constexpr Element int32{0x08};

std::optional<Primitive> primitive_of(Element element) {
  using namespace dwarf::base_encoding;
  // By element type, from bool on.
  constexpr auto table = std::to_array<Primitive>({{boolean, 1},
                                                   {utf, 2},
                                                   {signed_integer, 1},
                                                   {unsigned_integer, 1},
                                                   {signed_integer, 2},
                                                   {unsigned_integer, 2},
                                                   {signed_integer, 4},
                                                   {unsigned_integer, 4},
                                                   {signed_integer, 8},
                                                   {unsigned_integer, 8},
                                                   {floating, 4},
                                                   {floating, 8}});
  if (element == Element::native_int || element == Element::native_uint) {
    return Primitive{element == Element::native_int ? signed_integer : unsigned_integer};
  }
  const size_t index = static_cast<size_t>(element) - 2;
  return index < table.size() ? std::optional(table.at(index)) : std::nullopt;
}

const TypeNode& first_child(const TypeNode& type) { return TypeList::children_of(type).front(); }

} // namespace

TypeEntries::TypeEntries(const ExportContext& context) : context_(context), names_(context.image.modules()) {}

void TypeEntries::start_unit(Unit& unit) {
  unit_ = &unit;
  primitives_ = {};
  by_nodes_.clear();
  structures_.clear();
  pointers_.clear();
}

void TypeEntries::start_method(const Assembly& assembly, const Method& method, TypeList type_arguments,
                               TypeList method_arguments) {
  names_.set_scope(assembly, method.token);
  method_ = method.token;
  owner_ = assembly.owner_of(method.token);
  module_ = method.module;
  type_arguments_ = type_arguments;
  method_arguments_ = method_arguments;
}

Die TypeEntries::of(const TypeNode& type) {
  switch (type.element) {
  case Element::type_parameter:
  case Element::method_parameter: {
    const TypeList saved_types = std::exchange(type_arguments_, {});
    const TypeList saved_methods = std::exchange(method_arguments_, {});
    const TypeNode* argument = (type.element == Element::type_parameter ? saved_types : saved_methods).find(type.value);
    // With the lists empty, an argument that mentions a parameter cannot lead round in a circle.
    const Die die = argument != nullptr ? of(*argument) : named_structure(type);
    type_arguments_ = saved_types;
    method_arguments_ = saved_methods;
    return die;
  }
  case Element::required_modifier:
  case Element::optional_modifier:
  case Element::pinned: return of(first_child(type));
  case Element::pointer:
  case Element::by_ref:
    return pointer_to(first_child(type).element == Element::void_type ? std::nullopt
                                                                      : std::optional(of(first_child(type))));
  case Element::function_pointer: return pointer_to(std::nullopt);
  case Element::value_type: return of_value_type(type);
  case Element::generic_instance:
    return first_child(type).element == Element::value_type ? named_structure(type) : pointer_to_object(type);
  case Element::string:
  case Element::class_type:
  case Element::array:
  case Element::object:
  case Element::vector:
  case Element::canon: return pointer_to_object(type);
  default: return primitive_of(type.element) ? of_primitive(type.element) : named_structure(type);
  }
}

Die TypeEntries::add_named(Tag tag) {
  const Die die = unit_->add(Unit::root, tag);
  unit_->set_text(die, Attribute::name, name_.view());
  return die;
}

Die TypeEntries::of_primitive(Element element) {
  std::optional<Die>& die = primitives_.at(static_cast<size_t>(element));
  if (!die) {
    const Primitive primitive = primitive_of(element).value_or(Primitive{});
    name_.clear();
    // gdb prints UTF-16 as text only under C's name for it.
    if (element == utf16_char) {
      name_ << "char16_t";
    } else {
      names_.type(name_, TypeNode{element});
    }
    die = add_named(Tag::base_type);
    unit_->set_number(*die, Attribute::encoding, primitive.encoding);
    unit_->set_number(*die, Attribute::byte_size,
                      primitive.size != 0 ? primitive.size : unit_->encoding().address_size);
  }
  return *die;
}

/// An enum of another assembly looks like any other struct.
std::optional<Element> TypeEntries::enum_element(const TypeNode& type) const {
  constexpr uint32_t static_field = 0x10;
  const Assembly* assembly = context_.image.modules().find(type.module);
  if (assembly == nullptr || table_of(type.token()) != Table::type_def) {
    return std::nullopt;
  }
  const Metadata& metadata = assembly->metadata();
  const Token base = metadata.token(column::type_def_base, row_of(type.token()));
  if (row_of(base) == 0 || table_of(base) == Table::type_spec || assembly->type_name(base).text != "System.Enum") {
    return std::nullopt;
  }
  for (const uint32_t row : metadata.list(column::type_def_fields, row_of(type.token()))) {
    if ((metadata.value(column::field_flags, row) & static_field) == 0) {
      const auto element = metadata.blob(column::field_signature, row).read<Element>(1);
      return primitive_of(element) ? std::optional(element) : std::nullopt;
    }
  }
  return std::nullopt;
}

/// Generic parameters are named by the method or its type, so those are part of the key where there may be one.
std::string_view TypeEntries::key_of(const TypeNode& type, bool as_value) {
  key_.clear();
  key_.byte(as_value ? 1 : 0);
  for (const TypeNode& node : std::span(&type, type.extent)) {
    const bool is_spec = table_of(node.token()) == Table::type_spec;
    const bool is_parameter = node.element == Element::type_parameter || node.element == Element::method_parameter;
    key_.little_endian((uint64_t{node.child_count} << 8) | static_cast<uint8_t>(node.element), 5);
    key_.little_endian((uint64_t{raw(node.module)} << 32) | node.value, 8);
    if (is_spec || is_parameter) {
      key_.little_endian(
          (uint64_t{raw(module_)} << 32) | raw(node.element == Element::type_parameter ? owner_ : method_), 8);
    }
  }
  return key_.chars();
}

template <class Make> Die TypeEntries::find_or_make(const TypeNode& type, bool as_value, const Make& make) {
  if (const uint32_t known = by_nodes_[key_of(type, as_value)]; known != KeyIndex::absent) {
    return Die{known};
  }
  // Making it can add others, which would move a reference.
  const Die made = make();
  by_nodes_[key_of(type, as_value)] = static_cast<uint32_t>(made);
  return made;
}

Die TypeEntries::of_value_type(const TypeNode& type) {
  return find_or_make(type, true, [&] {
    const std::optional<Element> element = enum_element(type);
    if (!element) {
      return make_structure(type);
    }
    const Die underlying = of_primitive(*element);
    name_.clear();
    names_.type(name_, type);
    const Die die = add_named(Tag::typedef_name);
    unit_->set_reference(die, Attribute::type, underlying);
    return die;
  });
}

Die TypeEntries::pointer_to_object(const TypeNode& type) { return pointer_to(named_structure(type)); }

Die TypeEntries::named_structure(const TypeNode& type) {
  return find_or_make(type, false, [&] { return make_structure(type); });
}

Die TypeEntries::make_structure(const TypeNode& type) {
  // The elements of a T[] differ between instances, and the name does not. So only primitives are shown.
  std::optional<Die> element;
  if (type.element == Element::string) {
    element = of_primitive(utf16_char);
  } else if (type.element == Element::vector && primitive_of(first_child(type).element)) {
    element = of_primitive(first_child(type).element);
  }
  name_.clear();
  names_.type(name_, type);
  uint32_t& known = structures_[name_.view()];
  if (known == KeyIndex::absent) {
    const Die die = add_named(Tag::structure_type);
    known = static_cast<uint32_t>(die);
    element ? add_sequence_members(die, *element, type.element == Element::string)
            : unit_->set_flag(die, Attribute::declaration);
  }
  return Die{known};
}

/// A pointer to the method table comes first. An array pads its length to the size of a pointer.
void TypeEntries::add_sequence_members(Die structure, Die element, bool is_string) {
  const uint32_t word = unit_->encoding().address_size;
  const uint32_t first_element = word + (is_string ? 4 : word);
  const auto add_member = [&](std::string_view name, Die type, uint32_t offset) {
    const Die member = unit_->add(structure, Tag::member);
    unit_->set_shared_text(member, Attribute::name, name);
    unit_->set_reference(member, Attribute::type, type);
    unit_->set_number(member, Attribute::data_member_location, offset);
  };
  const Die elements = unit_->add(Unit::root, Tag::array_type);
  unit_->set_reference(elements, Attribute::type, element);
  unit_->add(elements, Tag::subrange_type);
  unit_->set_number(structure, Attribute::byte_size, first_element);
  add_member("length", of_primitive(int32), word);
  add_member(is_string ? "chars" : "items", elements, first_element);
}

Die TypeEntries::pointer_to(std::optional<Die> target) {
  const auto index = static_cast<size_t>(target.value_or(Unit::root));
  pointers_.resize(std::max(pointers_.size(), index + 1), Unit::root);
  Die& known = pointers_[index];
  if (known == Unit::root) {
    known = unit_->add(Unit::root, Tag::pointer_type);
    unit_->set_number(known, Attribute::byte_size, unit_->encoding().address_size);
    if (target) {
      unit_->set_reference(known, Attribute::type, *target);
    }
  }
  return known;
}

} // namespace r2rscope
