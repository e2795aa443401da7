#pragma once

#include <cstdint>

namespace r2rscope {

enum class ReferenceKind : uint8_t {
  other,
  /// The entry point of the method that its name has the parts of, or a stub that leads there.
  method,
  /// A type, a static field or the like, in a process. Its name has no parts, and says which it is.
  runtime_data,
  /// The same, but others can have the same name, or its name can differ between runs.
  unidentified,
  /// A literal whose characters are at hand.
  string,
  /// The initial bytes of a static field.
  field_data,
  /// The static fields in which C# keeps the delegates of a type's lambdas.
  delegate_cache,
  /// The helper that loads a string, given its token.
  string_helper,
  /// The helper that ends the process when a stack buffer was overrun.
  overrun_helper,
};

} // namespace r2rscope
