#pragma once

// Methods and lines are compared by 64-bit hashes, so that neither side's text has to be kept.

#include <cstdint>
#include <string_view>

namespace r2rscope {

uint64_t hash_text(std::string_view text, uint64_t seed = 0);

/// Order matters. Changing either argument alone always changes the result.
constexpr uint64_t hash_next(uint64_t hash, uint64_t value) {
  const uint64_t product = (hash ^ (hash >> 29)) * 0x9e3779b97f4a7c15;
  return ((product ^ (product >> 32)) + 1) ^ value;
}

} // namespace r2rscope
