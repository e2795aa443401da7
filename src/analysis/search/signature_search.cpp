#include "analysis/search/signature_search.h"

#include "analysis/search/method_paths.h"
#include "analysis/search/pasted_names.h"
#include "analysis/search/typed_numbers.h"
#include "formats/metadata/state_machines.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace r2rscope {
namespace {

/// Spacing aside.
bool is_very_signature(std::string_view typed, std::string_view signature) {
  const auto is_seen = [](char character) { return character != ' '; };
  return std::ranges::equal(typed | std::views::filter(is_seen), signature | std::views::filter(is_seen));
}

/// Those chosen, and the MoveNext that holds the body of each async or iterator method among them.
std::vector<Method> with_state_machines(const CodeSource& image, std::span<const Method> methods,
                                        std::vector<Method> chosen, Diagnostics& diagnostics) {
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

/// Each function keeps the order of the methods that it is given.
class PatternSearch {
public:
  PatternSearch(const CodeSource& image, std::span<const Method> methods, Diagnostics& diagnostics)
      : image_(image), methods_(methods), diagnostics_(diagnostics), reader_(image) {}

  std::vector<Method> by_expression(const NameRegex& regex) {
    return select(methods_, diagnostics_, [&](const Method& method) { return regex.search(signature(method)); });
  }

  std::vector<Method> by_name(const std::string& line) {
    const std::string name = name_in_line(line);
    const NamePattern pattern(name);
    if (std::vector<Method> found = by_pattern(pattern, line); !found.empty()) {
      return found;
    }
    for (const std::string& reading : other_readings(name)) {
      if (std::vector<Method> found = by_pattern(NamePattern(reading), line); !found.empty()) {
        return found;
      }
    }
    // A name can hold anything, spaces and brackets too, and then only the whole signature finds it.
    return pattern.has_detail() ? by_signature(methods_, line) : std::vector<Method>();
  }

private:
  std::string_view signature(const Method& method) { return reader_.name(method, MethodStyle::declaration).view(); }

  std::vector<Method> by_signature(std::span<const Method> methods, std::string_view line) {
    return select(methods, diagnostics_, [&](const Method& each) { return is_very_signature(line, signature(each)); });
  }

  std::vector<Method> by_pattern(const NamePattern& pattern, std::string_view line) {
    PathMatcher paths(image_, pattern);
    std::vector<Method> found = select(methods_, diagnostics_, [&](const Method& each) { return paths.matches(each); });
    if (pattern.has_detail()) {
      if (std::vector<Method> exact = by_signature(found, line); !exact.empty()) {
        return exact;
      }
      found = best_fitting(found, pattern);
    }
    return with_state_machines(image_, methods_, std::move(found), diagnostics_);
  }

  std::vector<Method> best_fitting(std::span<const Method> methods, const NamePattern& pattern) {
    std::vector<Method> lossy;
    const std::vector<Method> full = select(methods, diagnostics_, [&](const Method& method) {
      const Fit fit = pattern.fit_of_detail(reader_.name(method, MethodStyle::declaration, NameDetail::whole),
                                            reader_.definition(method));
      if (fit == Fit::lossy) {
        lossy.push_back(method);
      }
      return fit == Fit::full;
    });
    return full.empty() ? lossy : full;
  }

  const CodeSource& image_;
  std::span<const Method> methods_;
  Diagnostics& diagnostics_;
  MethodReader reader_;
};

} // namespace

std::vector<Method> match_pattern(const CodeSource& image, std::span<const Method> methods, const MethodQuery& query,
                                  Diagnostics& diagnostics) {
  PatternSearch search(image, methods, diagnostics);
  if (query.is_regex || query.is_keyword) {
    return search.by_expression(query.is_regex ? NameRegex(query.pattern) : NameRegex::of_keyword(query.pattern));
  }
  if (const std::optional<Token> token = parse_token(query.pattern)) {
    return select(methods, diagnostics, [&](const Method& method) { return method.token == *token; });
  }
  return search.by_name(tidied_pattern(query.pattern));
}

} // namespace r2rscope
