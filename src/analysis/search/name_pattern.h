#pragma once

// The method names that people type. docs/commands.md gives the rules.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace r2rscope {

/// A name without its generic arguments and arity marks: `List<T>.Add` and ``List`1.Add`` become `List.Add`.
/// The brackets that start a compiler's name, as in `<Main>b__0`, stay.
std::string without_generics(std::string_view name);
/// The path that a NamePattern of this signature would have, at far less cost.
std::string path_in(std::string_view signature);

class NamePattern {
public:
  explicit NamePattern(std::string_view typed);

  /// `Namespace.Type.Method` as the pattern gives it, without generics.
  const std::string& path() const { return path_; }
  /// The runs of identifier characters in the path. Any path that matches contains them all.
  const std::vector<std::string>& words() const { return words_; }
  bool contains(std::string_view text, std::string_view word) const;

  /// For each offset in a heap of NUL-terminated strings, whether the one that starts there contains the word.
  std::vector<bool> strings_with(std::string_view heap, std::string_view word) const;

  /// Whether the pattern covers whole parts of a path that has no generics.
  bool matches_path(std::string_view path) const;

  /// It also gives a result, generic arguments or parameters, which only a whole signature can be checked against.
  bool has_detail() const { return detail_ != nullptr; }
  bool matches_detail(std::string_view signature) const;
  /// It is this very signature, spacing aside.
  bool equals(std::string_view signature) const;

private:
  bool same(char typed, char found) const;
  bool matches_from(std::string_view path) const;

  std::string text_;
  std::string path_;
  std::vector<std::string> words_;
  bool ignore_case_;
  std::shared_ptr<const re2::RE2> detail_;
};

/// Throws if the expression is not valid. Letter case matters only if it has a capital.
class NameRegex {
public:
  explicit NameRegex(const std::string& expression);
  bool search(std::string_view text) const;

private:
  std::shared_ptr<const re2::RE2> compiled_;
};

} // namespace r2rscope
