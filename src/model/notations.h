#pragma once

// How other notations differ from ours, once `parse_name` has found a name's parts.

#include "model/name.h"

#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// The JIT does not say what a reference or a pointer leads to.
constexpr std::string_view unknown_reference = "ref ?";
constexpr std::string_view unknown_pointer = "?*";

/// The JIT puts one colon before the member.
bool is_in_jit_notation(const Name& name);

/// `int` for the steps of `int`, `Int32`, `System.Int32` or `int32`; empty for a type that C# has no keyword for.
std::string_view keyword_of(const Name& name, const std::vector<const NamePart*>& steps);

/// The number in `` `2 ``, `!2` or `!!2`; 0 if there is none.
size_t number_after_marks(std::string_view text);

/// A name of the JIT's as NamePrinter gives a reference, and any other as it is. The JIT has given any enum as its
/// integer.
Name respelled(Name name);

/// One of ours, without the variant and with the references and pointers that `respelled` would give it.
std::string without_referents(const Name& whole);

} // namespace r2rscope
