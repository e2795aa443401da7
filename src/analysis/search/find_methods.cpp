#include "analysis/search/find_methods.h"

#include "analysis/search/signature_search.h"
#include "model/uncompiled_methods.h"

#include <set>

namespace r2rscope {

std::vector<Method> find_methods(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics) {
  std::span<const Method> methods = image.methods().all();
  std::vector<Method> at_addresses;
  if (!query.addresses.empty()) {
    std::set<uint32_t> seen;
    for (const uint64_t address : std::set(query.addresses.begin(), query.addresses.end())) {
      const std::optional<Rva> rva = image.rva_of(address);
      const std::optional<uint32_t> function = rva ? image.functions().find(*rva) : std::nullopt;
      const std::span<const Method> owners =
          function ? image.methods().owners_of(*function) : std::span<const Method>();
      if (!owners.empty() && seen.insert(owners.front().function).second) {
        at_addresses.insert(at_addresses.end(), owners.begin(), owners.end());
      }
    }
    methods = at_addresses;
  }
  std::vector<Method> found = query.pattern.empty() ? std::vector(methods.begin(), methods.end())
                                                    : match_pattern(image, methods, query, diagnostics);
  std::erase_if(found,
                [&](const Method& method) { return query.addresses.empty() && !image.is_chosen(method.module); });
  return found;
}

std::vector<Method> find_not_precompiled(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics) {
  std::vector<Method> methods = defined_methods(image);
  // All are matched, so that an async method that has code still leads to a state machine that has none.
  if (!query.pattern.empty()) {
    methods = match_pattern(image, methods, query, diagnostics);
  }
  const CompiledMethods compiled(image);
  std::erase_if(methods, [&](const Method& method) { return compiled.contains(method); });
  return methods;
}

std::vector<Method> find_missing_methods(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics) {
  return select(find_not_precompiled(image, query, diagnostics), diagnostics,
                [&](const Method& method) { return needs_code(image, method); });
}

} // namespace r2rscope
