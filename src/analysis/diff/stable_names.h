#pragma once

// What stays the same in a name when an unrelated edit is compiled.

#include "base/text.h"
#include "model/name.h"

namespace r2rscope {

/// A declaration without its ordinals and without the names of its parameters.
void print_signature_key(Text& out, const Name& declaration);

/// Of `Demo.<>c.<Main>b__3_0`, if the name's member is a lambda or local function of C#; else 0.
uint64_t hash_of_lambda(const Name& name);

} // namespace r2rscope
