#include "sources/process/published_types.h"

#include "base/diagnostics.h"
#include "base/limits.h"
#include "sources/process/loaded_modules.h"
#include "sources/process/method_descs.h"

namespace r2rscope {
namespace {

/// The handle of a pointer, a reference, a function pointer or a generic parameter has this bit.
constexpr uint64_t type_desc_bit = 2;

/// In a MethodTable's first flags.
constexpr uint32_t category_mask = 0x000f'0000;
constexpr uint32_t broad_category_mask = 0x000c'0000;
constexpr uint32_t value_type_category = 0x0004'0000;
constexpr uint32_t primitive_category = 0x0007'0000;
constexpr uint32_t array_category = 0x0008'0000;
constexpr uint32_t vector_category = 0x000a'0000;
constexpr uint32_t generics_mask = 0x30;
constexpr uint32_t has_component_size = 0x8000'0000;

/// Only signatures in memory have these. A handle follows the first, and a byte and a handle the second.
constexpr auto internal_type = static_cast<Element>(0x21);
constexpr auto internal_modifier = static_cast<Element>(0x22);

} // namespace

void PublishedTypes::forget() { types_.clear(); }

void PublishedTypes::add_all_modules() {
  for (const uint64_t handle : loaded_modules(runtime_)) {
    succeeds([&] { module(handle); });
  }
}

ModuleIndex PublishedTypes::module(uint64_t handle) {
  const uint64_t base = runtime_.pointer(handle, "Module.Base");
  const uint64_t path = runtime_.pointer(handle, "Module.Path");
  KnownModule& known = known_modules_[handle];
  if (known.index == ModuleIndex{} || known.base != base || known.path != path) {
    known = {base, path, add_module(read_loaded_module(runtime_, handle, modules()))};
  }
  return known.index;
}

uint64_t PublishedTypes::class_of(uint64_t type) const {
  const uint64_t link = runtime_.pointer(type, "MethodTable.EEClassOrCanonMT");
  const bool is_canonical = link % 2 == 0;
  const uint64_t canonical = is_canonical ? type : link - 1;
  const uint64_t type_class = is_canonical ? link : runtime_.pointer(canonical, "MethodTable.EEClassOrCanonMT");
  require_sound(type % sizeof(uint64_t) == 0 && runtime_.pointer(type_class, "EEClass.MethodTable") == canonical,
                "a type is not its class's");
  return type_class;
}

LoadedType PublishedTypes::type(uint64_t handle) {
  if (const auto known = types_.find(handle); known != types_.end()) {
    return known->second;
  }
  return types_[handle] =
             (handle & type_desc_bit) != 0 ? read_type_desc(handle ^ type_desc_bit) : read_method_table(handle);
}

LoadedType PublishedTypes::read_method_table(uint64_t address) const {
  constexpr uint32_t row_shift = 8;
  // An array of several dimensions has a length and a lower bound for each, after the three words of a vector.
  constexpr uint32_t vector_size = 24;
  constexpr uint32_t dimension_size = 8;
  const uint64_t type_class = class_of(address);
  const auto flags = runtime_.read<uint32_t>(address, "MethodTable.MTFlags");
  const uint64_t instance_info = runtime_.pointer(address, "MethodTable.PerInstInfo");
  LoadedType type{runtime_.pointer(address, "MethodTable.Module"),
                  make_token(Table::type_def, runtime_.read<uint32_t>(address, "MethodTable.MTFlags2") >> row_shift)};
  Element element = (flags & broad_category_mask) == value_type_category ? Element::value_type : Element::class_type;
  if ((flags & broad_category_mask) == array_category) {
    element = (flags & category_mask) == vector_category ? Element::vector : Element::array;
    type.rank =
        static_cast<uint8_t>((runtime_.read<uint32_t>(address, "MethodTable.BaseSize") - vector_size) / dimension_size);
    type.arguments = {instance_info};
  } else if ((flags & category_mask) == primitive_category) {
    element = runtime_.read<Element>(type_class, "EEClass.InternalCorElementType");
  } else if (address == runtime_.variable("StringMethodTable")) {
    element = Element::string;
  } else if (address == runtime_.variable("ObjectMethodTable")) {
    element = Element::object;
  } else if ((flags & has_component_size) == 0 && (flags & generics_mask) != 0) {
    // Its own dictionary follows those of its bases, and starts with its arguments.
    const uint64_t counts = instance_info - sizeof(uint64_t);
    const uint64_t own = runtime_.read<uint16_t>(counts, "GenericsDictInfo.NumDicts") - uint64_t{1};
    type.arguments = runtime_.memory().read_pointers(runtime_.memory().pointer(instance_info + (own * sizeof own)),
                                                     runtime_.read<uint16_t>(counts, "GenericsDictInfo.NumTypeArgs"));
  }
  type.element = static_cast<uint8_t>(element);
  return type;
}

LoadedType PublishedTypes::read_type_desc(uint64_t address) const {
  LoadedType type{.element = runtime_.read<uint8_t>(address, "TypeDesc.TypeAndFlags")};
  switch (static_cast<Element>(type.element)) {
  case Element::pointer:
  case Element::by_ref: type.arguments = {runtime_.pointer(address, "ParamTypeDesc.TypeArg")}; break;
  case Element::type_parameter:
  case Element::method_parameter:
    type.module = runtime_.pointer(address, "TypeVarTypeDesc.Module");
    type.token = runtime_.read<Token>(address, "TypeVarTypeDesc.Token");
    break;
  case Element::function_pointer:
    type.arguments = runtime_.memory().read_pointers(address + runtime_.offset("FnPtrTypeDesc.RetAndArgTypes"),
                                                     runtime_.read<uint16_t>(address, "FnPtrTypeDesc.NumArgs") + 1U);
    break;
  default: fail(Problem::damaged, "a type has the unknown kind ", Hex{type.element});
  }
  return type;
}

LoadedMethod PublishedTypes::method(uint64_t handle) {
  const MethodDesc method(runtime_, handle);
  return {method.type(), method.token(), method.generic_arguments(), method.is_async_variant()};
}

MethodIdentity PublishedTypes::identify_dynamic_method(uint64_t method) {
  constexpr uint32_t is_stub = 0x8000;
  const MethodDesc desc(runtime_, method);
  require_sound(desc.is_dynamic(), "a method has no token");
  const ModuleIndex scope = module(type(desc.type()).module);
  const bool is_runtimes = (runtime_.read<uint32_t>(method, "StoredSigMethodDesc.ExtendedFlags") & is_stub) != 0;
  MethodIdentity identity{
      .name = concat(is_runtimes ? "ILStubClass." : "dynamicClass.",
                     runtime_.memory().read_utf8(runtime_.pointer(method, "DynamicMethodDesc.MethodName")))};
  succeeds([&] {
    const std::vector<uint8_t> stored =
        runtime_.memory().read(runtime_.pointer(method, "StoredSigMethodDesc.Sig"),
                               runtime_.read<uint16_t>(method, "StoredSigMethodDesc.cSig"));
    ByteReader reader{Bytes(stored, "signature")};
    ByteWriter signature;
    signature.byte(reader.byte());
    const uint32_t parameters = reader.checked_count(read_compressed(reader));
    write_wide_compressed(signature, parameters);
    for (uint32_t index = 0; index <= parameters; ++index) {
      translate_type(reader, signature, scope);
    }
    identity.signature = signature.take();
  });
  return identity;
}

void PublishedTypes::translate_type(ByteReader& from, ByteWriter& to, ModuleIndex module, unsigned depth) {
  require_sound(depth <= limits::signature_depth, "a type is nested too deeply");
  const auto put = [&](Element each) { to.byte(static_cast<uint8_t>(each)); };
  const auto copy_number = [&] {
    const uint32_t number = read_compressed(from);
    write_wide_compressed(to, number);
    return number;
  };
  const auto copy_types = [&](uint32_t count) {
    for (; count > 0; --count) {
      translate_type(from, to, module, depth + 1);
    }
  };
  const auto element = from.read<Element>();
  if (element == internal_type) {
    write_type(to, from.read<uint64_t>(), depth);
    return;
  }
  if (element == internal_modifier) {
    from.take(1 + sizeof(uint64_t));
    copy_types(1);
    return;
  }
  if (element == Element::generic_instance && static_cast<Element>(from.peek()) == internal_type) {
    // The handle is that of the definition, whose own parameters would be written as its arguments.
    const LoadedType definition = type(from.take(1 + sizeof(uint64_t)).read<uint64_t>(1));
    put(Element::module_override);
    write_wide_compressed(to, raw(this->module(definition.module)));
    put(element);
    to.byte(definition.element);
    write_wide_compressed(to, row_of(definition.token) << 2);
    copy_types(copy_number());
    return;
  }
  put(Element::module_override);
  write_wide_compressed(to, raw(module));
  put(element);
  switch (element) {
  case Element::class_type:
  case Element::value_type:
  case Element::type_parameter:
  case Element::method_parameter: copy_number(); break;
  case Element::required_modifier:
  case Element::optional_modifier: copy_number(); [[fallthrough]];
  case Element::pointer:
  case Element::by_ref:
  case Element::vector:
  case Element::pinned: copy_types(1); break;
  case Element::generic_instance:
    copy_types(1);
    copy_types(copy_number());
    break;
  case Element::function_pointer:
    to.byte(from.byte());
    copy_types(copy_number() + 1);
    break;
  case Element::array:
    copy_types(1);
    copy_number();
    // Its sizes, and its lower bounds.
    for (int list = 0; list < 2; ++list) {
      for (uint32_t count = copy_number(); count > 0; --count) {
        copy_number();
      }
    }
    break;
  default: break;
  }
}

} // namespace r2rscope
