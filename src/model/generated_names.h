#pragma once

// What the name of generated code says of the method that it was written in. C# writes `<origin>`, a character for the
// kind, and the rest (GeneratedNames.cs in Roslyn).

#include "model/name.h"

#include <cstdint>
#include <string_view>

namespace r2rscope {

struct GeneratedName {
  enum class Kind : uint8_t { none, lambda, local_function, state_machine, other };

  Kind kind = Kind::none;
  /// The name of the method. Empty for a closure, which several can share.
  std::string_view written_in;

  /// From the name of one type or member, as the compiler gave it.
  static GeneratedName of(std::string_view word);
  bool is_function() const { return kind == Kind::lambda || kind == Kind::local_function; }
};

/// For the MoveNext of a state machine, the plain path of the async or iterator method; else empty.
std::string state_machine_origin(const Name& method);

/// The owner of a method, without the closures and state machines that it ends with.
std::string_view written_owner(const Name& method);

} // namespace r2rscope
