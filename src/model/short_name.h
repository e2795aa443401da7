#pragma once

#include "model/name.h"

#include <string>

namespace r2rscope {

/// A name for a narrow place: in parts, and without namespaces or the names of parameters. All are escaped.
struct ShortName {
  /// `Dictionary<int, Point>.Enumerator`: the types that hold the member.
  std::string owner;
  /// `Enumerator`: the innermost of those, without its arguments.
  std::string type;
  /// `MoveNext`
  std::string member;
  /// What tells it from other members of that name: its generic arguments, parameters and interface.
  std::string tail;
  /// `int, Point`: the generic arguments of its types and its own, which tell its instances apart.
  std::string arguments;
  /// `[unbox]`
  std::string variant;
};

/// The name must have all its parts.
ShortName shorten(const Name& name);
/// The same for the type that is the first `size` bytes of its owner, with that type as the member.
ShortName shorten_type(const Name& name, size_t size);

} // namespace r2rscope
