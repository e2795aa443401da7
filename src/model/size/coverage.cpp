#include "model/size/coverage.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

constexpr uint64_t word_bits = 64;

/// Those of a word's bits from `first` on, of which there may be none.
constexpr uint64_t bits_from(uint64_t first) { return first < word_bits ? UINT64_MAX << first : 0; }

} // namespace

// The last word is never full, which ends every search.
Coverage::Coverage(uint64_t size) : size_(size), words_((size / word_bits) + 1), full_run_(words_.size()) {}

size_t Coverage::first_open_word(size_t from) {
  size_t word = from;
  while (full_run_[word] != 0) {
    const uint32_t run = full_run_[word];
    full_run_[word] = static_cast<uint32_t>(std::min<uint64_t>(uint64_t{run} + full_run_[word + run], UINT32_MAX));
    word += full_run_[word];
  }
  return word;
}

uint64_t Coverage::cover(FileRange range) {
  uint64_t fresh = 0;
  for (size_t word = range.start / word_bits; word * word_bits < range.end; ++word) {
    word = first_open_word(word);
    const uint64_t base = word * word_bits;
    const uint64_t wanted =
        bits_from(std::max(range.start, base) - base) & ~bits_from(std::max(range.end, base) - base) & ~words_[word];
    fresh += wanted == UINT64_MAX ? word_bits : static_cast<uint64_t>(std::popcount(wanted));
    words_[word] |= wanted;
    full_run_[word] = words_[word] == UINT64_MAX ? 1 : 0;
  }
  return fresh;
}

std::vector<FileRange> Coverage::gaps() const {
  std::vector<FileRange> found;
  uint64_t in_gap = 0;
  for (size_t word = 0; word < words_.size(); ++word) {
    const uint64_t base = word * word_bits;
    const uint64_t open = ~words_[word] & ~bits_from(size_ - base);
    for (uint64_t edges = open ^ ((open << 1) | in_gap); edges != 0; edges &= edges - 1, in_gap ^= 1) {
      const uint64_t at = base + static_cast<uint64_t>(std::countr_zero(edges));
      (in_gap != 0 ? found.back() : found.emplace_back(FileRange{at})).end = at;
    }
  }
  return found;
}

} // namespace r2rscope
