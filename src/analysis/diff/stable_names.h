#pragma once

// What stays the same in a name when an unrelated edit is compiled. Compilers number the types and methods that they
// generate by position in the source (GeneratedNames.cs in Roslyn), so adding one member renumbers those after it.

#include "base/text.h"
#include "model/name.h"

#include <string_view>

namespace r2rscope {

/// `<Main>b__3_0` becomes `<Main>b__`, and so for closures, local functions, state machines, anonymous and file-local
/// types, and their like in Visual Basic and F#.
void print_without_ordinals(Text& out, std::string_view name);

/// A declaration without those numbers and without the names of its parameters.
void print_signature_key(Text& out, const Name& declaration);

/// `Demo.<>c.<Main>b__3_0`, if the method is a lambda or local function of C#; else empty.
std::string_view lambda_in(const Name& method);

} // namespace r2rscope
