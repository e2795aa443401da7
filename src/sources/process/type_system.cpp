#include "sources/process/type_system.h"

#include "base/limits.h"

namespace r2rscope {

std::vector<uint8_t> stored_instance(bool has_owner, size_t argument_count, const ByteWriter& types) {
  ByteWriter instance;
  instance.byte(has_owner ? 1 : 0);
  instance.leb128(argument_count);
  instance.append(types.bytes());
  return instance.take();
}

const MethodIdentity& TypeSystem::identify_method(uint64_t method) {
  return identify_method(method, this->method(method).type);
}

const MethodIdentity& TypeSystem::identify_method(uint64_t method, uint64_t type) {
  const LoadedMethod loaded = this->method(method);
  if (row_of(loaded.token) == 0) {
    return keep(identify_dynamic_method(method));
  }
  const LoadedType owner = this->type(type);
  MethodIdentity identity{module(owner.module), loaded.token, loaded.is_async_variant};
  if (const Assembly* assembly = modules_.find(identity.module)) {
    require_sound(assembly->owner_of(loaded.token) == owner.token, "a method is not of its type");
  }
  if (!owner.arguments.empty() || !loaded.arguments.empty()) {
    ByteWriter instance;
    if (!owner.arguments.empty()) {
      write_type(instance, type);
    }
    for (const uint64_t argument : loaded.arguments) {
      write_type(instance, argument);
    }
    identity.instance = stored_instance(!owner.arguments.empty(), loaded.arguments.size(), instance);
  }
  return keep(std::move(identity));
}

void TypeSystem::write_type(ByteWriter& signature, uint64_t type, unsigned depth) {
  if (depth > limits::signature_depth || signature.size() > limits::name_length) {
    fail(Problem::limit, "a type is nested too deeply");
  }
  const LoadedType loaded = this->type(type);
  const auto element = static_cast<Element>(loaded.element);
  const auto put = [&](Element each) { signature.byte(static_cast<uint8_t>(each)); };
  const auto count = static_cast<uint32_t>(loaded.arguments.size());
  if (element == Element::class_type || element == Element::value_type) {
    put(Element::module_override);
    write_wide_compressed(signature, raw(module(loaded.module)));
    if (count > 0) {
      put(Element::generic_instance);
    }
    put(element);
    write_wide_compressed(signature, row_of(loaded.token) << 2);
    if (count > 0) {
      write_wide_compressed(signature, count);
    }
  } else if (element == Element::type_parameter || element == Element::method_parameter) {
    put(Element::module_override);
    write_wide_compressed(signature, raw(module(loaded.module)));
    put(Element::parameter_row);
    write_wide_compressed(signature, row_of(loaded.token));
  } else if (element == Element::function_pointer) {
    put(element);
    signature.byte(0);
    write_wide_compressed(signature, count - 1);
  } else {
    put(element);
  }
  for (const uint64_t argument : loaded.arguments) {
    write_type(signature, argument, depth + 1);
  }
  if (element == Element::array) {
    write_wide_compressed(signature, loaded.rank);
    signature.zeros(2);
  }
}

} // namespace r2rscope
