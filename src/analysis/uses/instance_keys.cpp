#include "analysis/uses/instance_keys.h"

#include "analysis/diff/hash.h"

#include <algorithm>

namespace r2rscope {
namespace {

constexpr InstanceKey canon_key{1};

uint64_t place_of(ModuleIndex module, Token token) { return (uint64_t{raw(module)} << 32) | raw(token); }

InstanceKey with_arguments(uint64_t definition, std::span<const InstanceKey> arguments) {
  for (const InstanceKey argument : arguments) {
    definition = hash_next(definition, static_cast<uint64_t>(argument));
  }
  return InstanceKey{definition};
}

const TypeNode& definition_in(const TypeNode& type) {
  return type.element == Element::generic_instance ? TypeList::children_of(type).front() : type;
}

} // namespace

uint64_t InstanceKeys::named_type(ModuleIndex module, Token type) {
  uint64_t& key = names_[place_of(module, type)];
  if (key != 0) {
    return key;
  }
  const Assembly* assembly = assemblies_.find(module);
  if (assembly == nullptr || (table_of(type) != Table::type_def && table_of(type) != Table::type_ref)) {
    return key = hash_text(assemblies_.name(module), raw(type));
  }
  const TypeName& name = assembly->type_name(type);
  key = hash_text(name.text);
  for (const TypeName::Arity& arity : name.arities) {
    key = hash_next(hash_next(key, arity.position), arity.count);
  }
  return key;
}

uint64_t InstanceKeys::exact(const TypeNode& type) {
  uint64_t key = 0;
  for (const TypeNode& node : std::span(&type, type.extent)) {
    const bool is_named = node.element == Element::class_type || node.element == Element::value_type ||
                          node.element == Element::required_modifier || node.element == Element::optional_modifier;
    key = hash_next(key, (uint64_t{node.child_count} << 8) | static_cast<uint8_t>(node.element));
    key = hash_next(key, is_named ? named_type(node.module, node.token()) : node.value);
  }
  return key;
}

InstanceKeys::Member InstanceKeys::member(ModuleIndex module, Token method) {
  if (const auto known = members_.find(place_of(module, method)); known != members_.end()) {
    return known->second;
  }
  Member keys{hash_text(assemblies_.name(module), raw(method))};
  if (const Assembly* assembly = assemblies_.find(module)) {
    signature_types_.clear();
    const MethodSignature signature =
        read_method_signature(assembly->member_signature(method), module, signature_types_);
    const uint64_t counts = (uint64_t{signature.generic_count} << 32) | signature.parameters.count;
    const std::string_view name = assembly->member_name(method);
    keys.signature = hash_next(hash_text(name, counts), exact(signature_types_[signature.result].front()));
    for (TypeList each = signature_types_[signature.parameters]; !each.empty(); each = each.rest()) {
      keys.signature = hash_next(keys.signature, exact(each.front()));
    }
    // An explicit implementation is named after its interface too.
    keys.slot = hash_text(name.substr(name.rfind('.') + 1), counts);
  }
  return members_[place_of(module, method)] = keys;
}

InstanceKey InstanceKeys::argument(const TypeNode& type, const GenericScope& scope) {
  switch (definition_in(type).element) {
  case Element::canon:
  case Element::class_type:
  case Element::string:
  case Element::object:
  case Element::vector:
  case Element::array: return canon_key;
  default: return this->type(type, scope);
  }
}

std::vector<InstanceKey> InstanceKeys::arguments(TypeList types, const GenericScope& scope) {
  std::vector<InstanceKey> keys;
  for (; !types.empty(); types = types.rest()) {
    keys.push_back(argument(types.front(), scope));
  }
  return keys;
}

std::vector<InstanceKey> InstanceKeys::arguments_of(const TypeNode& type, const GenericScope& scope) {
  return arguments(type.element == Element::generic_instance ? TypeList::children_of(type).rest() : TypeList(), scope);
}

InstanceKey InstanceKeys::type(const TypeNode& type, const GenericScope& scope) {
  if (type.element == Element::type_parameter || type.element == Element::method_parameter) {
    used_scope_ = true;
    const std::vector<InstanceKey>& given = type.element == Element::type_parameter ? scope.of_type : scope.of_method;
    return type.value < given.size() ? given[type.value] : canon_key;
  }
  const TypeNode& definition = definition_in(type);
  if (definition.element != Element::class_type && definition.element != Element::value_type) {
    return InstanceKey{exact(type)};
  }
  return with_arguments(named_type(definition.module, definition.token()), arguments_of(type, scope));
}

MethodKeys InstanceKeys::method(const MemberReference& method, const TypeStore& types, const GenericScope& scope) {
  const Assembly* assembly = assemblies_.find(method.module);
  const Token parent = assembly != nullptr ? assembly->owner_of(method.token) : Token{};
  const TypeNode* owner = method.owner.count > 0 ? &types[method.owner].front() : nullptr;
  if (owner == nullptr && table_of(parent) == Table::type_spec) {
    ByteReader reader(assembly->metadata().blob(column::type_spec_signature, row_of(parent)).as("type signature"));
    owner_types_.clear();
    const Types read = owner_types_.read(reader, method.module, method.module);
    owner = &owner_types_[read].front();
  }

  MethodKeys keys{.arguments = {.of_method = arguments(types[method.arguments], scope)}};
  const bool is_of_instance = owner != nullptr && owner->element == Element::generic_instance;
  const uint64_t declaring = is_of_instance ? named_type(definition_in(*owner).module, definition_in(*owner).token())
                                            : named_type(method.module, parent);
  if (is_of_instance) {
    keys.arguments.of_type = arguments_of(*owner, scope);
  }
  const Member own = member(method.module, method.token);
  keys.owner_definition = InstanceKey{declaring};
  keys.owner = with_arguments(declaring, keys.arguments.of_type);
  keys.definition = InstanceKey{hash_next(declaring, own.signature)};
  keys.slot = with_arguments(own.slot, keys.arguments.of_method);
  keys.instance = with_arguments(hash_next(static_cast<uint64_t>(keys.owner), own.signature), keys.arguments.of_method);
  const auto is_canon = [](InstanceKey key) { return key == canon_key; };
  keys.is_canonical =
      std::ranges::all_of(keys.arguments.of_type, is_canon) && std::ranges::all_of(keys.arguments.of_method, is_canon);
  return keys;
}

} // namespace r2rscope
