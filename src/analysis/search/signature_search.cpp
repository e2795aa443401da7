#include "analysis/search/signature_search.h"

#include "analysis/search/method_paths.h"
#include "analysis/search/typed_numbers.h"
#include "base/ascii.h"
#include "formats/metadata/state_machines.h"

#include <map>
#include <set>

namespace r2rscope {
namespace {

std::string squeezed(std::string_view text) {
  std::string lowered = lower_case(text);
  std::erase(lowered, ' ');
  return lowered;
}

/// Those chosen, and the MoveNext that holds the body of each async or iterator method among them.
std::vector<Method> with_state_machines(const Image& image, std::span<const Method> methods, std::vector<Method> chosen,
                                        Diagnostics& diagnostics) {
  std::map<ModuleIndex, std::vector<Token>> written;
  for (const Method& method : chosen) {
    if (table_of(method.token) == Table::method_def) {
      written[method.module].push_back(method.token);
    }
  }
  std::set<std::pair<ModuleIndex, Token>> bodies;
  for (const auto& [module, tokens] : written) {
    diagnostics.attempt([&] {
      const Assembly* assembly = naming_assembly(image, {.module = module, .token = tokens.front()});
      for (const Token body : assembly != nullptr ? move_next_methods(*assembly, tokens) : std::vector<Token>()) {
        bodies.emplace(module, body);
      }
    });
  }
  if (bodies.empty()) {
    return chosen;
  }
  // Those chosen are in the order of `methods`.
  auto next = chosen.begin();
  return select(methods, diagnostics, [&](const Method& method) {
    const bool is_chosen = next != chosen.end() && *next == method;
    next += is_chosen ? 1 : 0;
    return is_chosen || bodies.contains({method.module, method.token});
  });
}

} // namespace

std::vector<Method> match_pattern(const Image& image, std::span<const Method> methods, const MethodQuery& query,
                                  Diagnostics& diagnostics) {
  MethodReader reader(image);
  const auto signature = [&](const Method& method) { return reader.name(method, MethodStyle::declaration).view(); };
  if (query.is_regex) {
    const NameRegex regex(query.pattern);
    return select(methods, diagnostics, [&](const Method& method) { return regex.search(signature(method)); });
  }
  if (query.is_keyword) {
    const std::string keyword = squeezed(query.pattern);
    return select(methods, diagnostics,
                  [&](const Method& method) { return squeezed(signature(method)).find(keyword) != std::string::npos; });
  }
  if (const std::optional<Token> token = parse_token(query.pattern)) {
    return select(methods, diagnostics, [&](const Method& method) { return method.token == *token; });
  }
  const NamePattern pattern(query.pattern);
  PathMatcher paths(image, pattern);
  std::vector<Method> named = select(methods, diagnostics, [&](const Method& method) { return paths.matches(method); });
  if (!pattern.has_detail()) {
    return with_state_machines(image, methods, std::move(named), diagnostics);
  }
  const auto is_exact = [&](const Method& method) { return pattern.equals(signature(method)); };
  if (std::vector<Method> exact = select(named, diagnostics, is_exact); !exact.empty()) {
    return exact;
  }
  // `List<T>.Add` means every instance.
  const std::vector<Method> loose = select(named, diagnostics, [&](const Method& method) {
    return pattern.matches_detail(signature(method)) || pattern.matches_detail(reader.definition(method).view());
  });
  // A name can hold anything, spaces and brackets too, and then only the whole signature finds it.
  return loose.empty() ? select(methods, diagnostics, is_exact)
                       : with_state_machines(image, methods, loose, diagnostics);
}

} // namespace r2rscope
