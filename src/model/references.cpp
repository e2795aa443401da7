#include "model/references.h"

#include <utility>

namespace r2rscope {

std::string_view References::name(Rva rva, bool /*may_be_code*/, Diagnostics& diagnostics) {
  if (const auto known = names_.find(rva); known != names_.end()) {
    return known->second;
  }
  std::string text;
  diagnostics.attempt([&] {
    const std::optional<uint32_t> function = source_.functions().find(rva);
    text = function ? method_name(*function, rva) : data_name(rva);
  });
  return text.empty() ? std::string_view() : names_.emplace(rva, std::move(text)).first->second;
}

std::string References::method_name(uint32_t function, Rva rva) {
  const std::span<const Method> owners = source_.methods().owners_of(function);
  if (owners.empty()) {
    return {};
  }
  Text text;
  methods_.print_name(text, owners.front(), MethodStyle::reference);
  text << Displacement{rva - source_.functions()[owners.front().function].code.rva};
  return text.str();
}

} // namespace r2rscope
