#include "sources/process/reported_types.h"

#include "base/diagnostics.h"
#include "formats/pe/debug_directory.h"
#include "model/name_printer.h"
#include "os/path.h"

#include <algorithm>
#include <cstdlib>

namespace r2rscope {
namespace {

template <class Map> const Map::mapped_type& reported(const Map& map, uint64_t handle) {
  const auto found = map.find(handle);
  if (found == map.end()) {
    fail(Problem::reference, "no event describes ", Hex{handle});
  }
  return found->second;
}

bool is_build_of(const LoadedModule& loaded, const InputFile& file) {
  const std::optional<PdbReference> pdb = DebugDirectory::read(PeFile(file.bytes())).portable_pdb;
  return !pdb || loaded.pdb == Guid{} || std::ranges::equal(loaded.pdb.bytes, std::span(pdb->id).first<sizeof(Guid)>());
}

/// A dynamic method's signature has types such as `pMT: 0x7f7397536688`, which would differ in each run.
std::string without_addresses(std::string_view signature, const RuntimeEvents& events) {
  constexpr std::string_view marker = "pMT: ";
  Text text;
  for (size_t found = 0; (found = signature.find(marker)) != std::string_view::npos;) {
    text << signature.substr(0, found);
    signature.remove_prefix(found + marker.size());
    const std::string address(signature.substr(0, signature.find_first_not_of("0123456789abcdefABCDEFx")));
    const auto type = events.types.find(std::strtoull(address.c_str(), nullptr, 16));
    const std::string_view name = type != events.types.end() ? std::string_view(type->second.name) : "?";
    text << name.substr(0, name.find('`'));
    signature.remove_prefix(address.size());
  }
  return (text << signature).str();
}

} // namespace

ReportedTypes::ReportedTypes(const AddressSpace& process, const RuntimeEvents& events)
    : TypeSystem(process), events_(events) {
  for (const auto& [handle, loaded] : events.modules) {
    ModuleFile file{text_of(std::filesystem::path(loaded.path).stem())};
    succeeds([&] {
      if (ModuleFile found = modules().open(loaded.path); is_build_of(loaded, found.file)) {
        file = std::move(found);
      }
    });
    indices_[handle] = add_module(std::move(file));
  }
}

/// The event gives an enum the element type of its underlying number.
LoadedType ReportedTypes::type(uint64_t handle) {
  LoadedType type = reported(events_.types, handle);
  const auto element = static_cast<Element>(type.element);
  const bool is_number = (element > Element::void_type && element < Element::string) ||
                         element == Element::native_int || element == Element::native_uint;
  const bool is_built_in = type.name.starts_with("System.") && !keyword_for(type.name).empty();
  type.element = static_cast<uint8_t>(is_number && !is_built_in ? Element::value_type : element);
  return type;
}

LoadedMethod ReportedTypes::method(uint64_t handle) { return reported(events_.methods, handle); }

ModuleIndex ReportedTypes::module(uint64_t handle) { return reported(indices_, handle); }

MethodIdentity ReportedTypes::identify_dynamic_method(uint64_t method) {
  fail(Problem::reference, "no event names ", Hex{method});
}

MethodIdentity reported_identity(const CompiledBody& body, const RuntimeEvents& events) {
  return {.name = concat(body.type, '.', body.name), .reported_signature = without_addresses(body.signature, events)};
}

} // namespace r2rscope
