#include "analysis/search/suggestions.h"

#include "analysis/search/find_methods.h"
#include "analysis/search/method_paths.h"
#include "analysis/search/pasted_names.h"
#include "analysis/search/typed_numbers.h"
#include "base/ascii.h"
#include "model/uncompiled_methods.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace r2rscope {
namespace {

constexpr size_t most_suggestions = 8;

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char character : from) {
    size_t diagonal = costs[0]++;
    for (size_t index = 1; index <= to.size(); ++index) {
      const size_t replaced = diagonal + (to_lower(character) == to_lower(to[index - 1]) ? 0 : 1);
      diagonal = costs[index];
      costs[index] = std::min({replaced, costs[index] + 1, costs[index - 1] + 1});
    }
  }
  return costs.back();
}

/// The last `count` dotted parts of a path.
std::string_view last_parts(std::string_view path, size_t count) {
  size_t start = path.size();
  for (; count > 0 && start != std::string_view::npos; --count) {
    start = start == 0 ? std::string_view::npos : path.rfind('.', start - 1);
  }
  return path.substr(start + 1);
}

/// Names with their scores, the lowest the likeliest.
using Suggestions = std::set<std::pair<size_t, std::string>>;

void suggest_names(const CodeSource& image, const NamePattern& pattern, Suggestions& best) {
  constexpr size_t longest_compared = 200;
  PathMatcher paths(image, pattern);
  MethodReader reader(image);
  const std::string_view typed = std::string_view(pattern.path()).substr(0, longest_compared);
  const auto part_count = static_cast<size_t>(std::ranges::count(typed, '.') + 1);
  for (const Method& method : find_methods(image, {}, Diagnostics::unreported())) {
    succeeds([&] {
      std::string path = plain_path_of(image, method, reader);
      if (pattern.has_detail() && paths.matches(method)) {
        // The name is right, so show the overloads and instances that there are.
        best.emplace(0, reader.name(method, MethodStyle::declaration).view());
      } else {
        const std::string_view compared = last_parts(path, part_count).substr(0, longest_compared);
        const size_t distance = edit_distance(typed, compared);
        const bool is_part = pattern.contains(compared, typed);
        best.emplace(is_part ? distance : distance * 8, std::move(path));
      }
    });
    if (best.size() > most_suggestions) {
      best.erase(std::prev(best.end()));
    }
  }
}

void name_not_precompiled(const CodeSource& image, const MethodQuery& query, NoMatch& explanation) {
  MethodReader reader(image);
  for (const Method& method : find_not_precompiled(image, query, Diagnostics::unreported())) {
    if (explanation.not_precompiled.size() < most_suggestions) {
      succeeds([&] { explanation.not_precompiled.emplace_back(reader.name(method, MethodStyle::declaration).view()); });
    }
    succeeds([&] { explanation.has_missing_method |= needs_code(image, method); });
  }
}

} // namespace

NoMatch explain_no_match(std::span<const OpenedSource> images, const MethodQuery& query) {
  NoMatch explanation;
  if (query.pattern.empty() || !query.addresses.empty()) {
    return explanation;
  }
  for (const OpenedSource& each : images) {
    name_not_precompiled(*each.image, query, explanation);
  }
  if (!explanation.not_precompiled.empty() || query.is_regex || parse_token(query.pattern)) {
    return explanation;
  }
  const NamePattern pattern(name_in_line(tidied_pattern(query.pattern)));
  Suggestions best;
  for (const OpenedSource& each : images) {
    suggest_names(*each.image, pattern, best);
  }
  for (const auto& [score, name] : best) {
    if (score == 0 || best.begin()->first > 0) {
      explanation.nearest.push_back(name);
    }
  }
  return explanation;
}

} // namespace r2rscope
