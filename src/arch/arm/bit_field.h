#pragma once

#include "base/readers.h"

#include <cstdint>

namespace r2rscope::arm {

/// Some bits of an instruction or of a header word.
struct BitField {
  unsigned lowest = 0;
  unsigned width = 0;

  constexpr uint32_t largest() const { return static_cast<uint32_t>((uint64_t{1} << width) - 1); }
  constexpr uint32_t mask() const { return largest() << lowest; }
  constexpr uint32_t of(uint32_t word) const { return (word >> lowest) & largest(); }
};

constexpr uint32_t bits(uint32_t word, unsigned lowest, unsigned width) { return BitField{lowest, width}.of(word); }

/// Sign-extended, for arithmetic that wraps as addresses do.
constexpr uint32_t signed_bits(uint32_t word, unsigned lowest, unsigned width) {
  return static_cast<uint32_t>(sign_extend(word >> lowest, width));
}

} // namespace r2rscope::arm
