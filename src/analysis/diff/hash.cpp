#include "analysis/diff/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace r2rscope {

uint64_t hash_text(std::string_view text, uint64_t seed) {
  return hash_next(seed, XXH3_64bits(text.data(), text.size()));
}

} // namespace r2rscope
