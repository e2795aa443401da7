#include "model/references.h"

#include <utility>

namespace r2rscope {

std::string_view References::name(Rva rva, bool /*may_be_code*/, Diagnostics& diagnostics) {
  if (const auto known = names_.find(rva); known != names_.end()) {
    return known->second;
  }
  const Name* name = describe_place(rva, NameDetail::none, diagnostics).name;
  return name == nullptr ? std::string_view() : names_.emplace(rva, name->str()).first->second;
}

Reference References::describe(Rva rva, bool /*may_be_code*/, NameDetail detail, Diagnostics& diagnostics) {
  return describe_place(rva, detail, diagnostics);
}

Reference References::describe_place(Rva rva, NameDetail detail, Diagnostics& diagnostics) {
  Reference found;
  diagnostics.attempt([&] {
    const std::optional<uint32_t> function = source_.functions().find(rva);
    found = function ? describe_code(*function, rva, detail) : describe_data(rva, detail);
  });
  return found.name != nullptr && !found.name->text.empty() ? found : Reference{};
}

Reference References::describe_code(uint32_t function, Rva rva, NameDetail detail) {
  const std::span<const Method> owners = source_.methods().owners_of(function);
  if (owners.empty()) {
    return {};
  }
  const Name& method = methods_.name(owners.front(), MethodStyle::reference, detail);
  const uint32_t offset = rva - source_.functions()[owners.front().function].code.rva;
  if (offset == 0) {
    return {ReferenceKind::method, &method};
  }
  within_method_ = {{}, method.parts, method.name_space, method.owner, method.member, method.ordinals};
  within_method_.text << method.view() << Displacement{offset};
  return {ReferenceKind::other, &within_method_};
}

} // namespace r2rscope
