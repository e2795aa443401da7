#pragma once

#include "sources/process/address_uses.h"
#include "sources/process/jit_listing.h"

namespace r2rscope {

/// Gives each call the JIT's name for its target, where that is a helper or the call has no name yet.
void name_listed_calls(const JitListing& listing, const RuntimeEvents& events, TypeSystem& types,
                       const AddressSpace& memory, AddressUseFinder& finder, std::span<CollectedBody* const> bodies);

} // namespace r2rscope
