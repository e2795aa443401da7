#pragma once

#include "base/bytes.h"

#include <cstdint>
#include <vector>

namespace r2rscope {

/// Unpacks raw deflate data, which must give exactly `size` bytes.
std::vector<uint8_t> inflate(Bytes packed, uint64_t size);

} // namespace r2rscope
