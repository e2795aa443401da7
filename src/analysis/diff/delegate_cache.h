#pragma once

// C# caches the delegates of all of a type's lambdas in the static fields of one generated class, in source order. So
// a new lambda moves the fields of later ones, and their offsets are renumbered just as their names are.

#include "analysis/listing/listing.h"
#include "arch/disassembler.h"
#include "formats/metadata/assembly.h"
#include "formats/r2r/codec/fixup.h"

#include <span>
#include <vector>

namespace r2rscope {

/// For each of the listing's instructions, whether it works on those fields' address and so may hold such an offset.
/// `sources` are the instructions that refer to the fields' cell, in order.
std::vector<bool> find_delegate_cache_uses(const Listing& listing, const Disassembler& code,
                                           std::span<const Rva> sources);

} // namespace r2rscope
