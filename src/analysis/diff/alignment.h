#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

/// Indices of two equal items.
struct AlignedPair {
  uint32_t before = 0;
  uint32_t after = 0;
};

/// A common subsequence, in order. It is a longest one unless the part that differs runs past about a thousand items
/// on each side; beyond that the cost grows only with the length.
std::vector<AlignedPair> align(std::span<const uint64_t> before, std::span<const uint64_t> after);

} // namespace r2rscope
