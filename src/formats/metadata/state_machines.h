#pragma once

// A compiler moves the body of an async or iterator method into the MoveNext of a nested type, and leaves an
// attribute on the method that names the type.

#include "formats/metadata/assembly.h"

#include <span>
#include <vector>

namespace r2rscope {

/// The MoveNext of each of these MethodDefs that has a state machine.
std::vector<Token> move_next_methods(const Assembly& assembly, std::span<const Token> methods);

} // namespace r2rscope
