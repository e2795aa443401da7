#pragma once

// Whether what one name says of generic arguments, parameters, result and variant is true of a method. That name may
// leave out any of them, namespaces too, and may be in any notation that `parse_name` reads.

#include "model/name.h"

#include <cstdint>
#include <functional>
#include <string_view>

namespace r2rscope {

/// From the worst to the best.
enum class Fit : uint8_t {
  none,
  /// Only if something was lost in writing the name, as when the JIT writes `int` for an enum.
  lossy,
  full,
};

/// Whether a word or a type, as it was written, stands for the one that was found.
using SameText = std::function<bool(std::string_view written, std::string_view found)>;

/// The words of the paths are not compared. `definition` is the method's with generic parameters in place of the
/// arguments, so that `List<T>.Add(T)` fits every instance. All three are whole.
Fit fit_of(const Name& written, const Name& method, const Name& definition, const SameText& same);

/// Whether the JIT could have written the first, respelled as it is, for the second.
bool may_be_jit_name_for(const Name& respelled, const Name& method);

} // namespace r2rscope
