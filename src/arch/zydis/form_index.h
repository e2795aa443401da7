#pragma once

// Finds the form of an instruction from its bytes, without decoding it. No x86 instruction is a prefix of another, so
// if the bytes match a known form over its whole length, they are that form. The length is guessed from the leading
// bytes; a wrong guess only misses.

#include "arch/zydis/zydis_decoder.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope {

class FormIndex {
public:
  /// The next sixteen bytes of code, zero past its end.
  struct Window {
    uint64_t low = 0;
    uint64_t high = 0;

    bool operator==(const Window&) const = default;
  };

  struct Found {
    uint32_t form = 0;
    InstructionShape shape;
  };

  static Window window_at(std::span<const uint8_t> code) {
    std::array<uint64_t, 2> words{};
    if (code.size() >= sizeof words) [[likely]] {
      std::memcpy(words.data(), code.data(), sizeof words);
    } else {
      std::memcpy(words.data(), code.data(), code.size());
    }
    return {words[0], words[1]};
  }

  /// `available` is how many of the window's bytes are code.
  std::optional<Found> find(Window window, size_t available) const {
    for (unsigned leading = shortest_guess; leading <= longest_guess; ++leading) {
      const uint8_t guess = guesses_[guess_slot(window, leading)];
      if (guess == 0) {
        continue;
      }
      const KnownShape& known = shapes_[guess];
      const Window key = key_of(window, guess);
      const Entry& entry = entries_[entry_slot(key)];
      if (entry.key == key && known.shape.size <= available) {
        return Found{entry.form, known.shape};
      }
    }
    return std::nullopt;
  }

  /// Returns the form that these bytes already have, if only the guess was lacking; else records `new_form`.
  uint32_t learn(Window window, InstructionShape shape, unsigned opcode_size, uint32_t new_form);

  /// Forgets the forms, for when they are renumbered.
  void clear();

private:
  struct KnownShape {
    InstructionShape shape;
    /// The bits of a window that belong to the form.
    Window mask;
  };

  struct Entry {
    /// The masked bytes, with the shape's number in the sixteenth, which no instruction reaches.
    Window key;
    uint32_t form = 0;
  };

  static constexpr unsigned shortest_guess = 2;
  static constexpr unsigned longest_guess = 6;
  static constexpr unsigned guess_bits = 16;
  static constexpr uint64_t mixer = 0x9e3779b97f4a7c15;

  static size_t guess_slot(Window window, unsigned leading) {
    // The two-byte guesses, which serve most code, have the first half of the table to themselves.
    const uint64_t bytes = window.low << (64 - (8 * leading));
    return leading == shortest_guess
               ? bytes >> 48
               : (size_t{1} << guess_bits) + (((bytes >> 8 | leading) * mixer) >> (64 - guess_bits));
  }

  Window key_of(Window window, uint8_t shape) const {
    const Window& mask = shapes_[shape].mask;
    return {window.low & mask.low, (window.high & mask.high) | (uint64_t{shape} << 56)};
  }

  size_t entry_slot(Window key) const {
    const uint64_t folded = (key.low * mixer) ^ key.high;
    return (((folded ^ (folded >> 32)) * mixer) >> 32) & (entries_.size() - 1);
  }

  uint8_t number_of(InstructionShape shape);
  void grow();

  std::vector<uint8_t> guesses_ = std::vector<uint8_t>(size_t{2} << guess_bits);
  /// Number 0 means no guess.
  std::vector<KnownShape> shapes_ = std::vector<KnownShape>(1);
  /// A newer form takes the place of an older one that hashes alike.
  std::vector<Entry> entries_ = std::vector<Entry>(256);
  size_t learned_ = 0;
};

} // namespace r2rscope
