#include "sources/process/listed_calls.h"

#include "base/diagnostics.h"
#include "sources/process/helpers.h"
#include "sources/process/identity_printer.h"

namespace r2rscope {
namespace {

void name_call(CollectedBody& body, uint32_t native, std::string_view name) {
  // One entry point can be several helpers, and an ordinary method too.
  std::string& known = body.callees[native];
  if (known.empty() || known.starts_with(helper_prefix) || name.starts_with(helper_prefix)) {
    known = name;
    body.referents.erase(native);
  }
}

} // namespace

/// A body whose listing is garbled or lost takes the names that others give to the same addresses.
void name_listed_calls(const JitListing& listing, const RuntimeEvents& events, TypeSystem& types,
                       const AddressSpace& memory, AddressUseFinder& finder, std::span<CollectedBody* const> bodies) {
  std::unordered_map<uint64_t, std::string_view> names;
  std::vector<std::pair<CollectedBody*, AddressUse>> unlisted;
  for (CollectedBody* body : bodies) {
    std::unordered_map<uint32_t, std::string_view> listed;
    if (const auto reported = events.bodies.find(body->address); reported != events.bodies.end()) {
      for (const ListedCall& call : listing.calls_of(reported->second.name, Bytes(body->code.code))) {
        name_call(*body, call.native, listed[call.native] = call.name);
      }
    }
    for (const AddressUse& use : finder.find(*body)) {
      if (const auto name = listed.find(use.native); name != listed.end()) {
        names.emplace(use.address, name->second);
      } else if (use.is_transfer) {
        unlisted.emplace_back(body, use);
      }
    }
  }
  IdentityPrinter printer(types.modules());
  for (const auto& [body, use] : unlisted) {
    if (const auto name = names.find(use.address); name != names.end()) {
      name_call(*body, use.native, name->second);
    } else if (!body->callees.contains(use.native) && use.is_access) {
      // In the cell that code calls a method through, the method follows its entry point (FixupPrecodeData).
      succeeds([&] {
        const MethodIdentity& method = types.identify_method(memory.pointer(use.address + sizeof(uint64_t)));
        name_call(*body, use.native, printer.method(method, MethodStyle::reference));
      });
    }
  }
}

} // namespace r2rscope
