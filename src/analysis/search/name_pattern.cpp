#include "analysis/search/name_pattern.h"

#include "base/ascii.h"
#include "base/error.h"
#include "base/escape.h"
#include "model/name_reader.h"

#include <re2/re2.h>

#include <algorithm>

namespace r2rscope {
namespace {

constexpr size_t nowhere = std::string_view::npos;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char character) { return static_cast<uint8_t>(character) < 0x80; });
}

bool has_capital(std::string_view text) {
  return is_ascii(text) ? std::ranges::any_of(text, is_upper) : RE2::PartialMatch(text, R"(\p{Lu})");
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

/// `*` stands for any text.
std::string wildcard_expression(std::string_view text) {
  Text expression;
  for (size_t star = 0; (star = text.find('*')) != nowhere; text.remove_prefix(star + 1)) {
    expression << RE2::QuoteMeta(text.substr(0, star)) << ".*";
  }
  return (expression << RE2::QuoteMeta(text)).str();
}

/// Only RE2 knows the other cases of a letter outside ASCII, so where case is ignored such a letter ends a word.
std::vector<std::string> words_in(std::string_view path, bool ignore_case) {
  const auto is_letter = [&](char character) {
    return is_upper(to_upper(character)) || (character >= '0' && character <= '9') || character == '_' ||
           (!ignore_case && static_cast<uint8_t>(character) >= 0x80);
  };
  std::vector<std::string> words;
  // An escape such as \u001b is in no stored name.
  const auto* at = path.find('\\') == nowhere ? path.begin() : path.end();
  while ((at = std::find_if(at, path.end(), is_letter)) != path.end()) {
    const auto* end = std::find_if_not(at, path.end(), is_letter);
    words.emplace_back(at, end);
    at = end;
  }
  return words;
}

} // namespace

NamePattern::NamePattern(std::string_view name) : ignore_case_(!has_capital(name)) {
  parse_name(name, name_);
  path_ = name_.plain_path();
  words_ = words_in(path_, ignore_case_);
  path_expression_ = compile(concat(R"((?:^|\.))", wildcard_expression(path_), R"((?:\.|$))"), name, ignore_case_);
}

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
  return !path.empty() && !path_.empty() && RE2::PartialMatch(path, *path_expression_);
}

bool NamePattern::has_detail() const { return name_.parts.size() != name_.steps().size() + 1; }

Fit NamePattern::fit_of_detail(const Name& method, const Name& definition) const {
  return fit_of(name_, method, definition,
                [this](std::string_view typed, std::string_view found) { return is_same_text(typed, found); });
}

bool NamePattern::is_same_text(std::string_view typed, std::string_view found) const {
  if (!ignore_case_ && typed.find('*') == nowhere) {
    return typed == found;
  }
  auto known = word_expressions_.find(typed);
  if (known == word_expressions_.end()) {
    known = word_expressions_.emplace(typed, compile(wildcard_expression(typed), typed, ignore_case_)).first;
  }
  return RE2::FullMatch(found, *known->second);
}

NameRegex::NameRegex(const std::string& expression) {
  std::string literal_letters = expression;
  RE2::GlobalReplace(&literal_letters, R"(\\.)", ""); // The W of \W is no capital.
  compiled_ = compile(expression, expression, !has_capital(literal_letters));
}

NameRegex NameRegex::of_keyword(std::string_view keyword) {
  Text expression;
  expression << "(?i)";
  Separator spaces(" *");
  for (const char character : concat(Escaped{keyword})) {
    if (const bool continues_letter = (static_cast<uint8_t>(character) & 0xc0) == 0x80; continues_letter) {
      expression << character;
    } else if (character != ' ') {
      expression << spaces << RE2::QuoteMeta({&character, 1});
    }
  }
  return NameRegex(expression.str());
}

bool NameRegex::search(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

} // namespace r2rscope
