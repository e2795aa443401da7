#include "sources/process/address_names.h"

#include "arch/process_address.h"
#include "base/escape.h"
#include "formats/r2r/codec/fixup.h"
#include "sources/process/generic_lookups.h"
#include "sources/process/helpers.h"
#include "sources/process/method_descs.h"
#include "sources/process/stubs.h"

#include <algorithm>

namespace r2rscope {
namespace {

Referent helper_named(std::string_view name) { return {concat(Escaped{name}), ReferentKind::method, name}; }

constexpr std::string_view type_lookup_helper = "CORINFO_HELP_RUNTIMEHANDLE_CLASS";
constexpr std::string_view method_lookup_helper = "CORINFO_HELP_RUNTIMEHANDLE_METHOD";

/// The runtime's table of helpers may have no entry for these two.
std::string_view lookup_helper_of(const MethodIdentity& method, const ModuleFiles& modules) {
  const Assembly* assembly = modules.find(method.module);
  if (assembly == nullptr || modules.name(method.module) != core_library_name ||
      assembly->type_name(assembly->owner_of(method.token)).text != "System.Runtime.CompilerServices.GenericsHelpers") {
    return {};
  }
  const std::string_view name = assembly->member_name(method.token);
  if (name == "Class") {
    return type_lookup_helper;
  }
  return name == "Method" ? method_lookup_helper : "";
}

} // namespace

AddressNames::AddressNames(const Contract& runtime, PublishedTypes& types, const Target& target)
    : runtime_(runtime), types_(types), printer_(types.modules()), calls_(runtime, types, target),
      literals_(runtime, types), files_(runtime.memory(), types.modules()) {
  succeeds([&] { types.add_all_modules(); });
  succeeds([&] { helpers_ = find_helpers(runtime); });
  for (const auto& [entry, name] : helpers_) {
    succeeds([&] { managed_helpers_.emplace(calls_.method_entered_at(entry), name); });
  }
  succeeds([&] { statics_ = find_static_places(runtime, types); });
}

std::string AddressNames::type_name(uint64_t type) {
  ByteWriter signature;
  types_.write_type(signature, type);
  return printer_.type(Bytes(signature.bytes()));
}

std::string AddressNames::field_name(uint64_t type, Token field) {
  ByteWriter owner;
  types_.write_type(owner, type);
  return printer_.field(types_.module(types_.type(type).module), field, Bytes(owner.bytes()));
}

AddressNames::Guess AddressNames::callee(const MethodIdentity* method, std::string_view prefix) {
  if (method == nullptr) {
    return std::nullopt;
  }
  if (const std::string_view helper = lookup_helper_of(*method, types_.modules()); !helper.empty()) {
    return helper_named(helper);
  }
  const auto helper = managed_helpers_.find(method);
  return helper != managed_helpers_.end()
             ? helper_named(helper->second)
             : Referent{concat(prefix, printer_.method(*method, MethodStyle::reference)), ReferentKind::method};
}

AddressNames::Guess AddressNames::as_helper(uint64_t address) {
  const auto found = helpers_.find(address);
  return found != helpers_.end() ? Guess(helper_named(found->second)) : std::nullopt;
}

AddressNames::Guess AddressNames::as_static(uint64_t address) {
  const auto next = statics_.upper_bound(address);
  if (next == statics_.begin()) {
    return std::nullopt;
  }
  const auto& [start, place] = *std::prev(next);
  const Displacement within{static_cast<int64_t>(address - start)};
  if (address - start >= place.size) {
    return std::nullopt;
  }
  switch (place.kind) {
  case StaticPlace::Kind::field:
    return Referent{.name = concat(field_name(place.type, place.field), within), .is_variable = true};
  case StaticPlace::Kind::initialized_flag: return Referent{concat("initialized(", type_name(place.type), ')')};
  case StaticPlace::Kind::statics_info: break;
  }
  return Referent{concat("statics(", type_name(place.type), ')', within)};
}

AddressNames::Guess AddressNames::as_code(uint64_t address) {
  if (const std::optional<uint64_t> method = method_of_precode_cell(runtime_, address)) {
    return callee(&types_.identify_method(*method));
  }
  if (const MethodIdentity* method = calls_.method_entered_at(address)) {
    return callee(method);
  }
  if (stub_kind_of(runtime_, address) == StubKind::shuffle_thunk) {
    return Referent{"shuffle thunk", ReferentKind::unidentified};
  }
  return callee(calls_.method_dispatched_at(address), "virtual ");
}

AddressNames::Guess AddressNames::as_type(uint64_t address) {
  // The runtime makes a type for each layout of what an async method keeps across an await.
  if (runtime_.has("ContinuationMethodTable") &&
      runtime_.pointer(address, "MethodTable.EEClassOrCanonMT") == runtime_.variable("ContinuationSingletonEEClass") &&
      runtime_.pointer(address, "MethodTable.ParentMethodTable") == runtime_.variable("ContinuationMethodTable")) {
    return Referent{
        concat("typeof(Continuation of ", runtime_.read<uint32_t>(address, "MethodTable.BaseSize"), " bytes)")};
  }
  return Referent{concat("typeof(", type_name(address), ')')};
}

AddressNames::Guess AddressNames::as_method(uint64_t address) {
  const std::string name = printer_.method(types_.identify_method(address), MethodStyle::reference);
  // The runtime exports none of the functions that its core library calls, but their methods hold their addresses.
  if (const MethodDesc method(runtime_, address); method.is_p_invoke()) {
    for (const uint64_t word : runtime_.memory().read_pointers(address, method.base_size() / sizeof address)) {
      natives_.emplace(word, name);
    }
  }
  return Referent{concat("methodof(", name, ')')};
}

AddressNames::Guess AddressNames::as_field(uint64_t address) {
  const uint64_t type = runtime_.memory().pointer(address);
  const std::vector<FieldDesc> fields = fields_of(runtime_, types_, type);
  const auto field = std::ranges::find(fields, address, &FieldDesc::address);
  return field != fields.end() ? Guess(Referent{concat("fieldof(", field_name(type, field->token), ')')})
                               : std::nullopt;
}

AddressNames::Guess AddressNames::as_module(uint64_t address) {
  return Referent{concat("moduleof(", Escaped{types_.modules().name(types_.module(address))}, ')')};
}

/// Code can also point at the characters of a string, or the elements of an array.
AddressNames::Guess AddressNames::as_object(uint64_t address) {
  const uint64_t characters = runtime_.offset("String.m_FirstChar");
  const uint64_t within = address % sizeof(uint64_t) == characters % sizeof(uint64_t) ? characters : 0;
  if (const Guess text = literals_.string_at(address - within)) {
    return Referent{concat(text->name, Displacement{static_cast<int64_t>(within)}), text->kind};
  }
  if (const std::optional<uint64_t> type = literals_.type_at(address)) {
    return Referent{concat("(Type)typeof(", type_name(*type), ')')};
  }
  return Referent{concat("instance(", type_name(runtime_.memory().pointer(address)), ')'), ReferentKind::unidentified};
}

/// The cell with its entry point follows a method's descriptor, and that of a native function lies in it.
AddressNames::Guess AddressNames::as_part_of_method(uint64_t address) {
  constexpr uint64_t largest_descriptor = 64;
  Guess found;
  for (uint64_t back = 2 * sizeof back; back <= largest_descriptor && !found; back += sizeof back) {
    succeeds([&] {
      const MethodDesc method(runtime_, address - back);
      if (method.own_slot() == address) {
        found = callee(&types_.identify_method(method.address()));
      } else if (method.is_p_invoke() && back < method.base_size()) {
        found = callee(&types_.identify_method(method.address()), "extern ");
      }
    });
  }
  return found;
}

AddressNames::Guess AddressNames::as_cell_of_code(uint64_t address) {
  const uint64_t entry = runtime_.memory().pointer(address);
  const Guess helper = as_helper(entry);
  return helper ? helper : as_code(entry);
}

AddressNames::Guess AddressNames::as_cell_of_object(uint64_t address) {
  Guess object = as_object(runtime_.memory().pointer(address));
  return object ? Guess(Referent{.name = object->name, .kind = object->kind, .is_variable = true}) : std::nullopt;
}

AddressNames::Guess AddressNames::as_part_of_file(uint64_t address) {
  Guess found = files_.name(address);
  const auto native = natives_.find(address);
  return found && found->kind == ReferentKind::unidentified && native != natives_.end()
             ? Referent{"extern " + native->second, ReferentKind::method}
             : found;
}

const Referent& AddressNames::name(uint64_t address) {
  constexpr std::array guesses{
      &AddressNames::as_helper,       &AddressNames::as_static,         &AddressNames::as_code,
      &AddressNames::as_type,         &AddressNames::as_method,         &AddressNames::as_field,
      &AddressNames::as_module,       &AddressNames::as_part_of_method, &AddressNames::as_cell_of_code,
      &AddressNames::as_part_of_file, &AddressNames::as_object,         &AddressNames::as_cell_of_object};
  const auto [entry, is_new] = known_.try_emplace(address);
  Referent& found = entry->second;
  for (size_t index = 0; is_new && index < guesses.size() && found.name.empty(); ++index) {
    succeeds([&] { found = (this->*guesses.at(index))(address).value_or(Referent{}); });
  }
  return found;
}

/// A block starts with the method whose code is counted, which may be an inlinee, and then two hashes (Header in the
/// runtime's pgo.h). Its histograms hold methods too, but a count or another handle follows those.
AddressNames::Guess AddressNames::as_profile_data(uint64_t address) {
  constexpr uint64_t largest_block = 1 << 18;
  constexpr uint64_t word = sizeof(uint64_t);
  for (uint64_t start = address & ~(word - 1); address - start < largest_block; start -= word) {
    const auto [method, hashes] = runtime_.memory().read<std::array<uint64_t, 2>>(start);
    if (could_be_process_address(method) && hashes >> 48 != 0) {
      succeeds([&] {
        if (!profiles_.contains(start)) {
          profiles_.emplace(start, printer_.method(types_.identify_method(method), MethodStyle::reference));
        }
      });
    }
    if (const auto block = profiles_.find(start); block != profiles_.end()) {
      return Referent{concat("profile(", block->second, ")+", Hex{address - start})};
    }
  }
  return std::nullopt;
}

AddressNames::Guess AddressNames::as_argument(uint64_t address, std::string_view helper) {
  constexpr size_t longest_signature = 0x1000;
  const bool is_of_type = helper == type_lookup_helper;
  if (helper == "__tls_get_addr") {
    return Referent{"thread_locals(runtime)"};
  }
  if (is_of_type || helper == method_lookup_helper) {
    const std::vector<uint8_t> signature = runtime_.memory().read_some(address, longest_signature);
    return Referent{
        concat("lookup(", name_generic_lookup(Bytes(signature), is_of_type, types_, runtime_, printer_), ')')};
  }
  return helper.ends_with("PROFILE32") || helper.ends_with("PROFILE64") ? as_profile_data(address) : std::nullopt;
}

void AddressNames::name_all(CollectedBody& body, std::span<const AddressUse> uses) {
  std::map<uint32_t, std::string_view> helpers;
  for (const AddressUse& use : uses) {
    const Referent& referent = name(use.address);
    if (referent.kind == ReferentKind::method && (use.is_transfer || use.is_for_transfer)) {
      const uint32_t transfer = use.next_transfer.value_or(use.native);
      body.callees[transfer] = referent.name;
      helpers[transfer] = referent.helper;
    }
  }
  for (const AddressUse& use : uses) {
    Referent referent = name(use.address);
    if (use.next_transfer && (referent.name.empty() || referent.kind == ReferentKind::unidentified)) {
      succeeds([&] { referent = as_argument(use.address, helpers[*use.next_transfer]).value_or(referent); });
    }
    if (!referent.name.empty() && !body.callees.contains(use.native)) {
      body.referents[use.native] = {concat(referent.is_variable && !use.is_access ? "&" : "", referent.name),
                                    referent.kind};
    }
  }
}

} // namespace r2rscope
