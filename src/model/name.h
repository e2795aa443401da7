#pragma once

// The name of a method, as its text and a tree of the parts in that text. NamePrinter marks the parts as it prints, and
// `parse_name` finds them in what others wrote.
//
//     [async] int Demo.Pair<Demo.Point, int>.Find(out int[] found)
//     variant result path                         parameters
//
// A result, a path and a type hold steps: `Demo`, `Pair`, `Find`. A step holds its generic arguments, as types.

#include "base/text.h"
#include "model/ordinals.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class NameRole : uint8_t {
  /// `[async]`, `[unbox]`, `[inst]` or `[resume]`.
  variant,
  /// Only other tools name one.
  assembly,
  result,
  /// The namespace, each type that holds the member, and the member.
  path,
  /// With its parentheses.
  parameters,
  /// A parameter or a generic argument.
  type,
  /// One word of a dotted name. Its children follow its span. That of a tuple is empty.
  step,
  /// `` `2 ``, in a step.
  arity,
  /// `ref`, `in`, `out`, `&` or `ByRef`, in a type.
  passing,
  /// `[]`, `[,]`, `*` or `?`, in a type.
  suffix,
  /// A parameter's own name, with the space before it.
  label,
  /// Words before the result that are no part of a name.
  other,
};

/// A tree is stored in pre-order, so a part's children follow it.
struct NamePart {
  NameRole role = NameRole::other;
  TextSpan span;
  /// Parts in this subtree.
  uint32_t extent = 1;
};

/// Parts with one parent. Valid until their Name changes.
class NameParts {
public:
  struct Iterator {
    const NamePart* at = nullptr;

    const NamePart& operator*() const { return *at; }
    void operator++() { at += at->extent; }
    bool operator==(const Iterator&) const = default;
  };

  NameParts() = default;
  NameParts(const NamePart* first, const NamePart* end) : first_(first), end_(end) {}
  /// None if `parent` is null.
  static NameParts in(const NamePart* parent) {
    return parent != nullptr ? NameParts(parent + 1, parent + parent->extent) : NameParts();
  }

  Iterator begin() const { return {first_}; }
  Iterator end() const { return {end_}; }
  /// The first with the role; null if there is none.
  const NamePart* find(NameRole role) const;
  std::vector<const NamePart*> all(NameRole role) const;

private:
  const NamePart* first_ = nullptr;
  const NamePart* end_ = nullptr;
};

/// How much of a name a printer marks.
enum class NameDetail : uint8_t {
  /// Only the text is wanted.
  none,
  /// No steps, and nothing in a type but its label.
  outline,
  /// An outline, and the ordinals.
  numbered,
  whole,
};

/// Reusing one avoids allocation.
struct Name {
  /// Escaped.
  Text text;
  std::vector<NamePart> parts;
  /// These lie in the path. The owner is the declaring type, from its namespace to its generic arguments.
  TextSpan name_space;
  TextSpan owner;
  /// Without its generic arguments. That of an explicit implementation has several steps.
  TextSpan member;
  Ordinals ordinals;

  void clear();
  std::string str() const { return text.str(); }
  std::string_view view() const { return text.view(); }
  std::string_view view(TextSpan span) const { return text.view(span); }
  /// Empty for null.
  std::string_view view(const NamePart* part) const { return part != nullptr ? view(part->span) : ""; }

  NameParts top() const { return {parts.data(), parts.data() + parts.size()}; }
  const NamePart* find(NameRole role) const { return top().find(role); }
  std::vector<const NamePart*> steps() const { return NameParts::in(find(NameRole::path)).all(NameRole::step); }
  /// `Namespace.Type.Method`: the words of the steps.
  std::string plain_path() const;
  /// All that comes before the parameters.
  std::string_view head() const;

  /// Returns its index.
  size_t add(NameRole role, TextSpan span) {
    parts.push_back({role, span});
    return parts.size() - 1;
  }
  /// Makes every later part a descendant of this one.
  void nest_under(size_t part) { parts[part].extent = static_cast<uint32_t>(parts.size() - part); }
  /// The same, and its span now ends at `end`.
  void close(size_t part, size_t end) {
    nest_under(part);
    parts[part].span.size = static_cast<uint32_t>(end) - parts[part].span.offset;
  }
  void append_variant(std::string_view variant);
  void print_without_ordinals(Text& out) const { ordinals.print_without(out, text, text.since(0)); }
  /// With its parts, as if the ordinals had never been there.
  Name without_ordinals() const;
};

constexpr size_t end_of(TextSpan span) { return size_t{span.offset} + span.size; }
constexpr TextSpan span_between(size_t start, size_t end) {
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(end - start)};
}

} // namespace r2rscope
