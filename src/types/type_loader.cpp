#include "types/type_loader.h"

#include "base/limits.h"
#include "formats/r2r/compiler_rules.h"
#include "types/field_placement.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// By element type, from `bool` to `double`.
constexpr std::array<uint8_t, 12> scalar_sizes{1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
constexpr uint8_t first_scalar = 2;

const TypeNode& only_child(const TypeNode& node) { return TypeList::children_of(node).front(); }

/// By its name alone, so that nothing need be loaded.
bool is_system_type(const Metadata& metadata, Token type, std::string_view name) {
  const bool is_defined = table_of(type) == Table::type_def;
  if (row_of(type) == 0 || (!is_defined && table_of(type) != Table::type_ref)) {
    return false;
  }
  return metadata.string(is_defined ? column::type_def_name : column::type_ref_name, row_of(type)) == name &&
         metadata.string(is_defined ? column::type_def_namespace : column::type_ref_namespace, row_of(type)) ==
             "System";
}

Element integer_of_enum(const Metadata& metadata, Token type) {
  for (const uint32_t row : metadata.list(column::type_def_fields, row_of(type))) {
    if ((metadata.value(column::field_flags, row) & field_flag::is_static) == 0) {
      return metadata.blob(column::field_signature, row).read<Element>(1);
    }
  }
  return Element::void_type;
}

} // namespace

/// Types can be defined in terms of themselves.
class TypeLoader::Nesting {
public:
  explicit Nesting(TypeLoader& types) : depth_(types.depth_) {
    if (depth_ >= limits::type_nesting) {
      fail(Problem::limit, "types are nested past the limit of ", limits::type_nesting);
    }
    ++depth_;
  }

  Nesting(const Nesting&) = delete;
  Nesting(Nesting&&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  Nesting& operator=(Nesting&&) = delete;
  ~Nesting() { --depth_; }

private:
  unsigned& depth_;
};

TypeLoader::TypeLoader(const CodeSource& source)
    : source_(source), abi_(ManagedAbi::of(source.target())),
      pointer_size_(source.architecture().traits().pointer_size), assemblies_(source) {
  built_in_.fill(&add(TypeKind::unknown, Element::void_type));
  const auto add_built_in = [&](TypeKind kind, Element element, uint32_t size) {
    Type& type = add(kind, element);
    type.size = static_cast<uint8_t>(size);
    built_in_.at(static_cast<size_t>(element)) = &type;
  };
  for (size_t index = 0; index < scalar_sizes.size(); ++index) {
    add_built_in(TypeKind::scalar, static_cast<Element>(first_scalar + index), scalar_sizes.at(index));
  }
  for (const Element element : {Element::native_int, Element::native_uint, Element::pointer}) {
    add_built_in(TypeKind::scalar, element, pointer_size_);
  }
  // A class whose assembly is missing is known by `class_type`.
  for (const Element element : {Element::object, Element::canon, Element::class_type}) {
    add_built_in(TypeKind::object, element, 0);
  }
  add_built_in(TypeKind::string, Element::string, 0);
  add_built_in(TypeKind::array, Element::array, 0);
}

Type& TypeLoader::add(TypeKind kind, Element element) {
  if (types_.size() >= limits::followed_types) {
    fail(Problem::limit, "there are more types than the limit of ", limits::followed_types);
  }
  Type& type = types_.emplace_back();
  type.kind = kind;
  type.element = element;
  return type;
}

const Type& TypeLoader::built_in(Element element) const {
  const auto index = static_cast<size_t>(element);
  return index < built_in_.size() ? *built_in_[index] : unknown();
}

const Type& TypeLoader::resolve(const TypeNode& node, const GenericContext& context) {
  const auto argument = [&](std::span<const Type* const> arguments) -> const Type& {
    return node.value < arguments.size() ? *arguments[node.value] : unknown();
  };
  switch (node.element) {
  case Element::type_parameter: return argument(context.of_type);
  case Element::method_parameter: return argument(context.of_method);
  case Element::class_type:
  case Element::value_type: return resolve_named(node, context);
  case Element::generic_instance: return resolve_instance(node, context);
  case Element::vector: return vector_of(resolve(only_child(node), context));
  case Element::by_ref: return by_ref_to(resolve(only_child(node), context));
  case Element::function_pointer: return built_in(Element::pointer);
  case Element::required_modifier:
  case Element::optional_modifier:
  case Element::pinned: return resolve(only_child(node), context);
  default: return built_in(node.element);
  }
}

std::vector<const Type*> TypeLoader::resolve(TypeList nodes, const GenericContext& context) {
  std::vector<const Type*> types;
  for (; !nodes.empty(); nodes = nodes.rest()) {
    types.push_back(&resolve(nodes.front(), context));
  }
  return types;
}

const Type& TypeLoader::resolve_named(const TypeNode& node, const GenericContext& context) {
  TypeAssembly* assembly = assemblies_.of_module(node.module);
  const Type& type = assembly != nullptr ? resolve(*assembly, node.token(), context) : unknown();
  return type.kind == TypeKind::unknown ? built_in(node.element) : type;
}

const Type& TypeLoader::resolve_instance(const TypeNode& node, const GenericContext& context) {
  const Type& generic = resolve(only_child(node), context);
  if (generic.assembly == nullptr) {
    return generic;
  }
  const size_t first = pending_.size();
  for (TypeList each = TypeList::children_of(node).rest(); !each.empty(); each = each.rest()) {
    pending_.push_back(&resolve(each.front(), context));
  }
  const Type& found = instance(generic, std::span(pending_).subspan(first));
  pending_.resize(first);
  return found;
}

const Type& TypeLoader::instance(const Type& generic, std::span<const Type* const> arguments) {
  if (arguments.empty() || generic.assembly == nullptr) {
    return generic; // NOLINT(bugprone-return-const-ref-from-parameter): every type lasts as long as its loader.
  }
  key_.assign(arguments.begin(), arguments.end());
  key_.push_back(&defined(*generic.assembly, generic.definition));
  const std::span<const std::byte> key = std::as_bytes(std::span(key_));
  uint32_t& known = instances_[{reinterpret_cast<const char*>(key.data()), key.size()}];
  if (known == KeyIndex::absent) {
    Type& added = add(generic.kind, generic.element);
    added.size = generic.size;
    added.assembly = generic.assembly;
    added.definition = generic.definition;
    added.arguments.assign(arguments.begin(), arguments.end());
    known = static_cast<uint32_t>(types_.size() - 1);
  }
  return types_[known];
}

const Type& TypeLoader::resolve(TypeAssembly& assembly, Token token, const GenericContext& context) {
  if (table_of(token) == Table::type_def) {
    return defined(assembly, token);
  }
  if (table_of(token) == Table::type_spec) {
    const Nesting nesting(*this);
    TypeStore store;
    ByteReader reader(assembly.metadata().blob(column::type_spec_signature, row_of(token)).as("type signature"));
    const Types read = store.read(reader, assembly.index, assembly.index);
    return resolve(store[read].front(), context);
  }
  if (table_of(token) != Table::type_ref || row_of(token) >= assembly.referenced.size()) {
    return unknown();
  }
  const Type*& known = assembly.referenced[row_of(token)];
  if (known == nullptr) {
    const std::optional<TypeDefinition> found = assemblies_.resolve(assembly, token);
    known = found ? &defined(*found->assembly, found->token) : &unknown();
  }
  return *known;
}

const Type& TypeLoader::defined(TypeAssembly& assembly, Token token) {
  if (row_of(token) >= assembly.defined.size()) {
    return unknown();
  }
  const Type*& known = assembly.defined[row_of(token)];
  if (known == nullptr) {
    known = &define(assembly, token);
  }
  return *known;
}

const Type& TypeLoader::define(TypeAssembly& assembly, Token token) {
  using Special = std::pair<std::string_view, Element>;
  constexpr auto specials = std::to_array<Special>({{"Object", Element::object},
                                                    {"String", Element::string},
                                                    {"Array", Element::array},
                                                    {"__Canon", Element::canon}});
  const Metadata& metadata = assembly.metadata();
  for (const auto& [name, element] : assembly.is_core_library ? std::span(specials) : std::span<const Special>()) {
    if (is_system_type(metadata, token, name)) {
      return built_in(element);
    }
  }
  const Token base = metadata.token(column::type_def_base, row_of(token));
  const Type* like = &built_in(Element::class_type);
  if (is_system_type(metadata, base, "Enum")) {
    like = &built_in(integer_of_enum(metadata, token));
    if (like->kind != TypeKind::scalar) {
      return unknown();
    }
  }
  const bool is_structure = is_system_type(metadata, base, "ValueType") && !is_system_type(metadata, token, "Enum");
  Type& type = is_structure ? add(TypeKind::structure, Element::value_type) : add(like->kind, like->element);
  type.size = like->size;
  type.assembly = &assembly;
  type.definition = token;
  return type;
}

const Type& TypeLoader::core_class(std::string_view name_space, std::string_view name) {
  const std::optional<TypeDefinition> found = assemblies_.of_core_library(name_space, name);
  const Type& type = found ? defined(*found->assembly, found->token) : unknown();
  return type.kind == TypeKind::object ? type : built_in(Element::object);
}

const Type& TypeLoader::type_of_field(const Type& owner, uint32_t row) {
  TypeStore store;
  ByteReader reader(owner.assembly->metadata().blob(column::field_signature, row).as("field signature"), 1);
  const Types read = store.read(reader, owner.assembly->index, owner.assembly->index);
  return resolve(store[read].front(), {owner.arguments});
}

const Type& TypeLoader::vector_of(const Type& element) {
  if (element.vector_ == nullptr) {
    Type& added = add(TypeKind::vector, Element::vector);
    added.target = &element;
    element.vector_ = &added;
  }
  return *element.vector_;
}

const Type& TypeLoader::by_ref_to(const Type& target) {
  if (target.by_ref_ == nullptr) {
    Type& added = add(TypeKind::by_ref, Element::by_ref);
    added.target = &target;
    target.by_ref_ = &added;
  }
  return *target.by_ref_;
}

const Type* TypeLoader::base_of(const Type& type) {
  if (!type.base_) {
    type.base_ = nullptr;
    if (type.kind == TypeKind::object && type.assembly != nullptr) {
      const Metadata& metadata = type.assembly->metadata();
      const Token base = metadata.token(column::type_def_base, row_of(type.definition));
      if (row_of(base) != 0 && !is_system_type(metadata, base, "Object")) {
        type.base_ = &unknown();
        type.base_ = &resolve(*type.assembly, base, {type.arguments});
      }
    }
  }
  return *type.base_;
}

bool TypeLoader::derives_from(const Type& type, const Type& base) {
  unsigned depth = 0;
  for (const Type* each = &type; each != nullptr && ++depth < limits::type_nesting; each = base_of(*each)) {
    if (each->assembly != nullptr && each->assembly == base.assembly && each->definition == base.definition) {
      return true;
    }
  }
  return false;
}

bool TypeLoader::is_delegate(const Type& type) {
  if (type.kind != TypeKind::object || type.assembly == nullptr) {
    return false;
  }
  const Metadata& metadata = type.assembly->metadata();
  return is_system_type(metadata, metadata.token(column::type_def_base, row_of(type.definition)), "MulticastDelegate");
}

/// Instances of one class that differ only in reference types are laid out alike. Null for any other two.
const Type* TypeLoader::common_instance(const Type& first, const Type& second) {
  const auto are_alike = [](const Type* left, const Type* right) {
    return left == right || (left->is_reference() && right->is_reference());
  };
  if (first.assembly != second.assembly || first.definition != second.definition ||
      !std::ranges::equal(first.arguments, second.arguments, are_alike)) {
    return nullptr;
  }
  std::vector<const Type*> arguments;
  std::ranges::transform(
      first.arguments, second.arguments, std::back_inserter(arguments),
      [&](const Type* left, const Type* right) { return left == right ? left : &built_in(Element::canon); });
  return &instance(first, arguments);
}

const Type& TypeLoader::common_type(const Type& first, const Type& second, unsigned depth) {
  if (&first == &second) {
    return first; // NOLINT(bugprone-return-const-ref-from-parameter): every type lasts as long as its loader.
  }
  if (first.kind >= TypeKind::vector && second.kind >= TypeKind::vector) {
    const auto holds_references = [](const Type& each) {
      return each.target != nullptr && each.target->is_reference();
    };
    return holds_references(first) && holds_references(second) && depth < limits::type_nesting
               ? vector_of(common_type(*first.target, *second.target, depth + 1))
               : built_in(Element::array);
  }
  size_t steps = 0;
  for (const Type* left = &first; left != nullptr && left->assembly != nullptr && steps < limits::base_class_pairs;
       left = base_of(*left)) {
    for (const Type* right = &second; right != nullptr && ++steps < limits::base_class_pairs; right = base_of(*right)) {
      if (const Type* common = common_instance(*left, *right)) {
        return *common;
      }
    }
  }
  return built_in(Element::object);
}

const FieldLayout* TypeLoader::make_layout(const Type& type) {
  const Nesting nesting(*this);
  // So it stays if the type holds itself, or its metadata is damaged.
  type.layout_ = nullptr;
  if (type.assembly != nullptr && type.kind != TypeKind::scalar &&
      compiler_rules_of(source_.version()).has_known_layout) {
    type.layout_ = place_instance_fields(*this, type);
  }
  return type.layout_->get();
}

const FieldLayout* TypeLoader::statics_of(const Type& type, StaticBlock block) {
  if (!type.statics_) {
    type.statics_.emplace();
    if (type.assembly != nullptr && compiler_rules_of(source_.version()).has_statics_by_type) {
      type.statics_ = place_static_fields(*this, type);
    }
  }
  return type.statics_->empty() ? nullptr : &type.statics_->at(static_cast<size_t>(block));
}

} // namespace r2rscope
