// The runtime's HashMap of words (its hash.h).
#pragma once

#include "sources/process/contract.h"

#include <unordered_map>

namespace r2rscope {

/// Throws if the address is not that of one.
std::unordered_map<uint64_t, uint64_t> read_hash_map(const Contract& runtime, uint64_t map);

} // namespace r2rscope
