#pragma once

// Compilers number the types and methods that they generate by position in the source (GeneratedNames.cs in Roslyn), so
// adding one member renumbers those after it. Without its ordinal, `<Main>b__3_0` is `<Main>b__`, and so for closures,
// local functions, state machines, anonymous and file-local types, and their like in Visual Basic and F#.

#include "base/text.h"

#include <span>
#include <vector>

namespace r2rscope {

/// Where the ordinals are in a text that holds names. They are added in the order of the text.
class Ordinals {
public:
  bool empty() const { return spans_.empty(); }
  void clear() { spans_.clear(); }
  std::span<const TextSpan> all() const { return spans_; }

  /// `identifier` is as a compiler gave it, and stands at `position`.
  void find_in(std::string_view identifier, size_t position);
  /// For a part of another text, which was copied to `position`.
  void copy(const Ordinals& from, TextSpan part, size_t position);
  void print_without(Text& out, const Text& text, TextSpan part) const;

private:
  std::span<const TextSpan> within(TextSpan part) const;

  std::vector<TextSpan> spans_;
};

} // namespace r2rscope
