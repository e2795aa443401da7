#include "analysis/search/find_methods.h"

#include "analysis/search/name_pattern.h"
#include "base/ascii.h"
#include "base/escape.h"
#include "formats/metadata/state_machines.h"
#include "model/method_reader.h"
#include "model/uncompiled_methods.h"
#include "sources/capture/captured_code.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

namespace r2rscope {
namespace {

constexpr size_t most_suggestions = 8;
/// Words only narrow the search, so any past these can be left out.
constexpr ptrdiff_t most_indexed_words = 8;

/// Matches methods by their definitions, which is far cheaper than printing every instance's signature.
class PathMatcher {
public:
  PathMatcher(const Image& image, const NamePattern& pattern) : image_(image), pattern_(pattern) {}

  bool matches(const Method& method) {
    if (const CapturedCode* capture = image_.capture()) {
      const std::string_view name = capture->records().text(capture->method(method).reference);
      return std::ranges::all_of(pattern_.words(),
                                 [&](std::string_view word) { return pattern_.contains(name, word); }) &&
             (pattern_.matches_path(path_of(method)) || is_state_machine_of_match(name));
    }
    const Assembly* assembly = assembly_of(method);
    if (assembly == nullptr || table_of(method.token) != Table::method_def) {
      return pattern_.matches_path(path_of(method));
    }
    candidates_.resize(std::max<size_t>(candidates_.size(), raw(method.module) + 1));
    std::vector<bool>& rows = candidates_[raw(method.module)];
    if (rows.empty()) {
      rows = matching_rows(*assembly);
    }
    return row_of(method.token) < rows.size() && rows[row_of(method.token)];
  }

  /// `Namespace.Type.Method`, without generics.
  std::string path_of(const Method& method) {
    const Assembly* assembly = assembly_of(method);
    if (assembly != nullptr && table_of(method.token) == Table::method_def) {
      return path_of(*assembly, assembly->owner_of(method.token), method.token);
    }
    Text name;
    MethodReader(image_).print_name(name, method, MethodStyle::reference);
    return path_in(name.view());
  }

private:
  /// A capture holds its names, so what matches does not depend on which assemblies are at hand.
  const Assembly* assembly_of(const Method& method) const {
    return image_.capture() != nullptr ? nullptr : image_.modules().find(method.module);
  }

  /// C# moves the body of an async or iterator method `Type.Name` to `Type.<Name>d__3.MoveNext`.
  bool is_state_machine_of_match(std::string_view name) const {
    const size_t end = name.ends_with(".MoveNext()") ? name.rfind(">d__") : std::string_view::npos;
    const size_t start = end != std::string_view::npos ? name.rfind(".<", end) : end;
    return start != std::string_view::npos && pattern_.matches_path(without_generics(concat(
                                                  name.substr(0, start + 1), name.substr(start + 2, end - start - 2))));
  }

  static std::string path_of(const Assembly& assembly, Token type, Token method) {
    return without_generics(concat(assembly.type_name(type).text, '.', Escaped{assembly.member_name(method)}));
  }

  std::vector<bool> matching_rows(const Assembly& assembly) const {
    const Metadata& metadata = assembly.metadata();
    std::vector<bool> rows(size_t{metadata.rows(Table::method_def)} + 1);
    std::vector<std::vector<bool>> has_word;
    for (const std::string& word : pattern_.words() | std::views::take(most_indexed_words)) {
      has_word.push_back(pattern_.strings_with(metadata.string_heap().chars(), word));
    }
    std::vector<const std::vector<bool>*> missing_words;
    for (uint32_t type_row = 1; type_row <= metadata.rows(Table::type_def); ++type_row) {
      succeeds([&] {
        const Token type = make_token(Table::type_def, type_row);
        missing_words.clear();
        for (size_t index = 0; index < has_word.size(); ++index) {
          if (!pattern_.contains(assembly.type_name(type).text, pattern_.words()[index])) {
            missing_words.push_back(&has_word[index]);
          }
        }
        for (const uint32_t row : metadata.list(column::type_def_methods, type_row)) {
          const uint32_t name = metadata.value(column::method_name, row);
          const bool is_likely = std::ranges::all_of(missing_words, [&](const std::vector<bool>* offsets) {
            return name < offsets->size() && (*offsets)[name];
          });
          rows[row] = is_likely && pattern_.matches_path(path_of(assembly, type, make_token(Table::method_def, row)));
        }
      });
    }
    return rows;
  }

  const Image& image_;
  const NamePattern& pattern_;
  /// By module and row.
  std::vector<std::vector<bool>> candidates_;
};

std::optional<Token> parse_token(std::string_view text) {
  const std::optional<uint32_t> number = parse_hex(text);
  return number && table_of(Token{*number}) == Table::method_def ? std::optional(Token{*number}) : std::nullopt;
}

std::string squeezed(std::string_view text) {
  std::string lowered = lower_case(text);
  std::erase(lowered, ' ');
  return lowered;
}

/// Keeps the methods that pass a test which may throw.
template <class Test>
std::vector<Method> select(std::span<const Method> methods, Diagnostics& diagnostics, const Test& test) {
  std::vector<Method> selected;
  for (const Method& method : methods) {
    diagnostics.attempt([&] {
      if (test(method)) {
        selected.push_back(method);
      }
    });
  }
  return selected;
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
      const Assembly* assembly = image.capture() == nullptr ? image.modules().find(module) : nullptr;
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

std::vector<Method> match_pattern(const Image& image, std::span<const Method> methods, const MethodQuery& query,
                                  Diagnostics& diagnostics) {
  MethodReader reader(image);
  Text text;
  const auto signature = [&](const Method& method) {
    text.clear();
    reader.print_name(text, method, MethodStyle::declaration);
    return text.view();
  };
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
  const CapturedCode* capture = image.capture();
  const std::vector<Method> loose = select(named, diagnostics, [&](const Method& method) {
    return pattern.matches_detail(signature(method)) ||
           pattern.matches_detail(capture != nullptr ? capture->records().text(capture->method(method).definition)
                                                     : signature({.module = method.module, .token = method.token}));
  });
  // A name can hold anything, spaces and brackets too, and then only the whole signature finds it.
  return loose.empty() ? select(methods, diagnostics, is_exact)
                       : with_state_machines(image, methods, loose, diagnostics);
}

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

void suggest_names(const Image& image, const NamePattern& pattern, Suggestions& best) {
  constexpr size_t longest_compared = 200;
  PathMatcher paths(image, pattern);
  const std::string_view typed = std::string_view(pattern.path()).substr(0, longest_compared);
  const auto part_count = static_cast<size_t>(std::ranges::count(typed, '.') + 1);
  for (const Method& method : find_methods(image, {}, Diagnostics::unreported())) {
    succeeds([&] {
      std::string path = paths.path_of(method);
      if (pattern.has_detail() && paths.matches(method)) {
        // The name is right, so show the overloads and instances that there are.
        Text signature;
        MethodReader(image).print_name(signature, method, MethodStyle::declaration);
        best.emplace(0, signature.str());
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

/// The defined methods that match and have no code.
std::vector<Method> find_not_precompiled(const Image& image, const MethodQuery& query, Diagnostics& diagnostics) {
  std::vector<Method> methods = defined_methods(image);
  // All are matched, so that an async method that has code still leads to a state machine that has none.
  if (!query.pattern.empty()) {
    methods = match_pattern(image, methods, query, diagnostics);
  }
  const CompiledMethods compiled(image);
  std::erase_if(methods, [&](const Method& method) { return compiled.contains(method); });
  return methods;
}

void name_not_precompiled(const Image& image, const MethodQuery& query, NoMatch& explanation) {
  MethodReader reader(image);
  for (const Method& method : find_not_precompiled(image, query, Diagnostics::unreported())) {
    Text name;
    if (explanation.not_precompiled.size() < most_suggestions &&
        succeeds([&] { reader.print_name(name, method, MethodStyle::declaration); })) {
      explanation.not_precompiled.push_back(name.str());
    }
    succeeds([&] { explanation.has_missing_method |= needs_code(image, method); });
  }
}

} // namespace

std::optional<uint32_t> parse_hex(std::string_view text) {
  const std::optional<uint64_t> value = parse_wide_hex(text);
  return value && *value <= UINT32_MAX ? std::optional(static_cast<uint32_t>(*value)) : std::nullopt;
}

std::optional<uint64_t> parse_wide_hex(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(" \t\r\n") + 1));
  text.remove_prefix(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, 16);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::vector<Method> find_methods(const Image& image, const MethodQuery& query, Diagnostics& diagnostics) {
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

void sort_by_name(const Image& image, std::vector<Method>& methods) {
  MethodReader reader(image);
  const NamePattern everything("*");
  PathMatcher paths(image, everything);
  std::multimap<std::string, Method> sorted;
  for (const Method& method : methods) {
    Text name;
    succeeds([&] { reader.print_name(name << paths.path_of(method) << ' ', method, MethodStyle::reference); });
    sorted.emplace(name.view(), method);
  }
  std::ranges::transform(sorted, methods.begin(), [](const auto& entry) { return entry.second; });
}

std::set<std::string> complete_pattern(const Image& image, std::string_view typed) {
  const NamePattern everything("*");
  PathMatcher paths(image, everything);
  std::set<std::string> names;
  for (const Method& method : find_methods(image, {}, Diagnostics::unreported())) {
    succeeds([&] {
      const std::string path = '.' + paths.path_of(method);
      const std::string start = concat('.', typed);
      // With nothing typed, every part of every name would do.
      for (size_t at = path.find(start); at != std::string::npos && (at == 0 || !typed.empty());
           at = path.find(start, at + 1)) {
        // The dot of `.ctor` ends nothing.
        const size_t from = at + start.size();
        const size_t dot = path.find('.', path[from - 1] == '.' ? from + 1 : from);
        names.insert(path.substr(at + 1, dot == std::string::npos ? dot : dot - at));
      }
    });
  }
  return names;
}

std::vector<Method> find_missing_methods(const Image& image, const MethodQuery& query, Diagnostics& diagnostics) {
  return select(find_not_precompiled(image, query, diagnostics), diagnostics,
                [&](const Method& method) { return needs_code(image, method); });
}

NoMatch explain_no_match(std::span<const InputImage> images, const MethodQuery& query) {
  NoMatch explanation;
  if (query.pattern.empty() || !query.addresses.empty()) {
    return explanation;
  }
  for (const InputImage& each : images) {
    name_not_precompiled(*each.image, query, explanation);
  }
  if (!explanation.not_precompiled.empty() || query.is_regex || parse_token(query.pattern)) {
    return explanation;
  }
  const NamePattern pattern(query.pattern);
  Suggestions best;
  for (const InputImage& each : images) {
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
