#pragma once

// Finds the form of an instruction from its bytes, without decoding it. No x86 instruction is a prefix of another, so
// if the bytes match a known form over its whole length, they are that form. The length is guessed from the leading
// bytes; a wrong guess only misses. The same bytes are another form where a relocation makes a part of them an address.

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

  struct Form {
    uint32_t number = 0;
    TargetUse use = TargetUse::none;
    /// Through a register, so it may end a switch.
    bool is_computed_jump = false;
  };

  struct Found {
    Form form;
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

  /// `available` is how many of the window's bytes are code, and `relocation` how many lie before the next absolute
  /// address.
  [[gnu::always_inline]] std::optional<Found> find(Window window, size_t available, size_t relocation) const {
    for (unsigned leading = shortest_guess; leading <= longest_guess; ++leading) {
      uint8_t guess = guesses_[guess_slot(window, leading)];
      if (const size_t size = shapes_[guess].shape.size; relocation < size) {
        guess = absolute_shapes_[size][relocation];
      }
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
  Form learn(Window window, InstructionShape shape, unsigned opcode_size, Form new_form);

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
    Form form;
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
  /// By an instruction's size, and the offset of the address in it.
  std::array<std::array<uint8_t, sizeof(Window)>, sizeof(Window)> absolute_shapes_{};
  /// A newer form takes the place of an older one that hashes alike.
  std::vector<Entry> entries_ = std::vector<Entry>(256);
  size_t learned_ = 0;
};

} // namespace r2rscope
