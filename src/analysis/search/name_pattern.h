#pragma once

// The method names that people type. docs/commands.md gives the rules.

#include "model/name.h"
#include "model/name_match.h"

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace r2rscope {

/// Not shared between threads.
class NamePattern {
public:
  /// `name` has been tidied, and has nothing around it.
  explicit NamePattern(std::string_view name);

  /// `Namespace.Type.Method` as the pattern gives it, without generics.
  const std::string& path() const { return path_; }
  /// Runs of identifier characters in the path. Any path that matches contains them all.
  const std::vector<std::string>& words() const { return words_; }
  bool contains(std::string_view text, std::string_view word) const;
  /// For each offset in a heap of NUL-terminated strings, whether the one that starts there contains the word.
  std::vector<bool> strings_with(std::string_view heap, std::string_view word) const;

  /// Whether the pattern covers whole parts of a path that has no generics.
  bool matches_path(std::string_view path) const;

  /// It also gives a result, generic arguments or parameters, which only a whole signature can be checked against.
  bool has_detail() const;
  Fit fit_of_detail(const Name& method, const Name& definition) const;

private:
  bool is_same_text(std::string_view typed, std::string_view found) const;

  Name name_;
  std::string path_;
  std::vector<std::string> words_;
  bool ignore_case_;
  std::shared_ptr<const re2::RE2> path_expression_;
  mutable std::map<std::string, std::shared_ptr<const re2::RE2>, std::less<>> word_expressions_;
};

/// Throws if the expression is not valid. Letter case matters only if it has a capital.
class NameRegex {
public:
  explicit NameRegex(const std::string& expression);

  /// Finds this text, whatever its letter case and wherever either has spaces.
  static NameRegex of_keyword(std::string_view keyword);

  bool search(std::string_view text) const;

private:
  std::shared_ptr<const re2::RE2> compiled_;
};

} // namespace r2rscope
