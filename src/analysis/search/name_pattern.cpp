#include "analysis/search/name_pattern.h"

#include "base/ascii.h"
#include "base/error.h"
#include "base/escape.h"
#include "model/name_printer.h"

#include <re2/re2.h>

#include <algorithm>

namespace r2rscope {
namespace {

constexpr size_t nowhere = std::string_view::npos;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_word_character(char character) {
  return is_upper(to_upper(character)) || is_digit(character) || character == '_' ||
         static_cast<uint8_t>(character) >= 0x80;
}

int depth_change(char character) {
  return (character == '<' || character == '[' ? 1 : 0) - (character == '>' || character == ']' ? 1 : 0);
}

/// Where the group that opens at `open` ends, counting one past its bracket; `nowhere` if it does not.
size_t end_of_group(std::string_view text, size_t open) {
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    depth += depth_change(text[at]);
    if (depth == 0) {
      return at + 1;
    }
  }
  return nowhere;
}

/// Other tools write `Type::Method`, `Type:Method`, `Outer+Inner` and `Outer/Inner`, and the JIT ends with `:int:this`.
std::string normalised(std::string_view typed) {
  std::string text(typed);
  RE2::GlobalReplace(&text, R"((?:\s|\x{a0}|\x{feff})+)", " ");
  RE2::GlobalReplace(&text, "^ | $", "");
  RE2::Replace(&text, R"(\):[^()]*$)", ")");
  RE2::GlobalReplace(&text, "::|[:+/]", ".");
  return text;
}

/// Where the parameter list opens, or the end. A tuple or a function pointer can only come within brackets.
size_t start_of_parameters(std::string_view text) { return std::min(text.find('('), text.size()); }

/// The last space outside brackets parts the result from the name.
size_t start_of_name(std::string_view head) {
  size_t start = 0;
  for (size_t at = 0; at + 1 < head.size(); ++at) {
    if (const size_t end = depth_change(head[at]) > 0 ? end_of_group(head, at) : nowhere; end != nowhere) {
      at = end - 1;
    } else if (head[at] == ' ') {
      start = at + 1;
    }
  }
  return start;
}

/// Spells the primitive types among generic arguments and parameters as signatures do.
std::string with_keywords(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::max(at + 1, std::min(text.find_first_of("<>[](),*? ", at), text.size()));
    const std::string_view word = text.substr(at, end - at);
    const bool is_argument = at > text.find_first_of("<(") && !keyword_for(word).empty();
    result += is_argument ? keyword_for(word) : word;
    at = end;
  }
  return result;
}

/// Generic arguments may follow a word, and a namespace may come before one.
std::string_view omissible_between(char previous, char next) {
  if (is_word_character(previous) == is_word_character(next) || previous == '*' || next == '*') {
    return "";
  }
  if (is_word_character(previous)) {
    return next == '<' ? "" : "(?:<.*>)?";
  }
  return previous == '.' ? "" : R"((?:[^ ,(]*\.)?)";
}

/// An expression for signatures that have all that `text` says, in order. Namespaces, parameter names and whole
/// lists of generic arguments may be left out of `text`.
std::string detail_expression(std::string_view text) {
  const size_t parameters = start_of_parameters(text);
  Text out;
  out << R"((?:^|[ .]))";
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    const char previous = at == 0 ? ' ' : text[at - 1];
    const bool ends_parameter =
        at > parameters && depth == 0 && (character == ',' || character == ')') && previous != '(';
    depth += depth_change(character);
    out << omissible_between(previous, character);
    out << (ends_parameter ? R"((?: [^ ,<>]+)?)" : "");
    if (character == '*') {
      out << ".*";
    } else if (character == '`') {
      at = std::min(text.find_first_not_of("0123456789", at + 1), text.size()) - 1;
    } else if (character == ' ' || character == ',') {
      out << (character == ',' ? ", ?" : " ?");
    } else {
      out << RE2::QuoteMeta(text.substr(at, 1));
    }
  }
  out << (parameters == text.size() ? R"((?:<.*>)?[.(])" : "");
  return out.str();
}

std::shared_ptr<const RE2> compile(const std::string& expression, std::string_view typed, bool ignore_case) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(!ignore_case);
  auto compiled = std::make_shared<const RE2>(expression, options);
  if (!compiled->ok()) {
    fail(Problem::usage, "cannot use the pattern '", Escaped{typed}, "': ", Escaped{compiled->error()});
  }
  return compiled;
}

/// Without the result and the parameters.
std::string_view name_in(std::string_view signature) {
  std::string_view head = signature.substr(0, start_of_parameters(signature));
  head.remove_suffix(head.ends_with(' ') ? 1 : 0);
  return head.substr(start_of_name(head));
}

} // namespace

std::string without_generics(std::string_view name) {
  std::string plain;
  for (size_t at = 0; at < name.size();) {
    const bool follows_word = at > 0 && (is_word_character(name[at - 1]) || name[at - 1] == '*');
    const size_t group_end = follows_word && depth_change(name[at]) > 0 ? end_of_group(name, at) : nowhere;
    if (group_end != nowhere && (group_end == name.size() || name[group_end] == '.' || name[group_end] == '*')) {
      at = group_end;
    } else if (name[at] == '`' && at + 1 < name.size() && is_digit(name[at + 1])) {
      at = std::min(name.find_first_not_of("0123456789", at + 1), name.size());
    } else {
      plain += name[at++];
    }
  }
  return plain;
}

std::string path_in(std::string_view signature) { return without_generics(name_in(normalised(signature))); }

NamePattern::NamePattern(std::string_view typed)
    : text_(normalised(typed)), ignore_case_(std::ranges::none_of(typed, is_upper)) {
  const std::string_view name = name_in(text_);
  path_ = without_generics(name);
  // An escape such as \u001b is in no stored name.
  const auto first = path_.find('\\') == nowhere ? path_.begin() : path_.end();
  for (auto at = first; (at = std::find_if(at, path_.end(), is_word_character)) != path_.end();) {
    const auto end = std::find_if_not(at, path_.end(), is_word_character);
    words_.emplace_back(at, end);
    at = end;
  }
  if (name.size() != text_.size() || std::ranges::count(name, '<') != std::ranges::count(path_, '<')) {
    detail_ = compile(detail_expression(with_keywords(text_)), typed, ignore_case_);
  }
}

bool NamePattern::same(char typed, char found) const { return typed == (ignore_case_ ? to_lower(found) : found); }

bool NamePattern::contains(std::string_view text, std::string_view word) const {
  return ignore_case_ ? !std::ranges::search(text, word, {}, to_lower).empty() : text.find(word) != nowhere;
}

std::vector<bool> NamePattern::strings_with(std::string_view heap, std::string_view word) const {
  std::string lowered(ignore_case_ ? heap : "");
  std::ranges::transform(lowered, lowered.begin(), to_lower);
  heap = ignore_case_ ? lowered : heap;
  std::vector<bool> offsets(heap.size());
  size_t passed = 0;
  for (size_t found = heap.find(word); found != nowhere; found = heap.find(word, passed)) {
    // Strings share their ends, so one may start anywhere.
    const size_t start = passed + heap.substr(passed, found - passed).rfind('\0') + 1;
    passed = found + 1;
    std::fill(offsets.begin() + static_cast<ptrdiff_t>(start), offsets.begin() + static_cast<ptrdiff_t>(passed), true);
  }
  return offsets;
}

bool NamePattern::matches_path(std::string_view path) const {
  for (size_t start = 0; start < path.size(); ++start) {
    if ((start == 0 || path[start - 1] == '.') && matches_from(path.substr(start))) {
      return true;
    }
  }
  return false;
}

/// Whether the pattern matches the start of `path`, up to a dot or its end.
bool NamePattern::matches_from(std::string_view path) const {
  size_t typed = 0;
  size_t found = 0;
  size_t after_star = nowhere;
  size_t star_end = 0;
  while (typed < path_.size() || (found < path.size() && path[found] != '.')) {
    if (typed < path_.size() && path_[typed] == '*') {
      after_star = ++typed;
      star_end = found;
    } else if (typed < path_.size() && found < path.size() && same(path_[typed], path[found])) {
      ++typed;
      ++found;
    } else if (after_star != nowhere && star_end < path.size()) {
      typed = after_star;
      found = ++star_end;
    } else {
      return false;
    }
  }
  return true;
}

bool NamePattern::matches_detail(std::string_view signature) const { return RE2::PartialMatch(signature, *detail_); }

bool NamePattern::equals(std::string_view signature) const {
  const auto squeezed = [](std::string_view text) {
    std::string result(text);
    std::erase(result, ' ');
    return result;
  };
  return std::ranges::equal(squeezed(text_), squeezed(signature),
                            [this](char typed, char found) { return same(typed, found); });
}

NameRegex::NameRegex(const std::string& expression) {
  std::string literal_letters = expression;
  RE2::GlobalReplace(&literal_letters, R"(\\.)", ""); // The W of \W is no capital.
  compiled_ = compile(expression, expression, std::ranges::none_of(literal_letters, is_upper));
}

bool NameRegex::search(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

} // namespace r2rscope
