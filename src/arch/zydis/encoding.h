#pragma once

// The fields of an x86 or x64 instruction, from its prefixes and opcode alone (Intel's manual, volume 2, chapter 2, and
// its APX specification). They say how long an instruction is even when no decoder knows what it does.

#include <cstdint>
#include <optional>
#include <span>

namespace r2rscope {

struct IntelEncoding {
  static constexpr size_t longest = 15;
  /// Where APX repeats the one-byte opcodes, with an EVEX prefix.
  static constexpr uint8_t promoted_map = 4;

  enum class Scheme : uint8_t { legacy, rex2, vex, evex };

  struct Field {
    uint8_t offset = 0;
    /// 0 if the instruction has none.
    uint8_t size = 0;
    /// Sign-extended.
    int64_t value = 0;
  };

  struct Memory {
    std::optional<uint8_t> base;
    std::optional<uint8_t> index;
    /// To the end of the instruction.
    bool is_relative = false;
    /// With EVEX, a single byte counts in units that depend on the instruction.
    Field displacement;
  };

  /// As the fields ask for, which can be more than there were bytes.
  uint8_t size = 0;
  Scheme scheme = Scheme::legacy;
  /// 0 for the one-byte opcodes, 1 after 0F, 2 after 0F 38 and 3 after 0F 3A.
  uint8_t map = 0;
  uint8_t opcode = 0;
  /// The W bit: the operands have 64 bits.
  bool is_wide = false;
  /// ModRM's register, whose low three bits extend some opcodes. Without ModRM, the register in the opcode.
  uint8_t reg = 0;
  /// ModRM's other operand is one of these.
  std::optional<uint8_t> other;
  std::optional<Memory> memory;
  /// The register in a VEX or EVEX prefix.
  uint8_t third = 0;
  /// In bytes.
  uint8_t vector_size = 16;
  Field immediate;

  /// `code` must not be empty. What lies past its end reads as zeros.
  static IntelEncoding read(std::span<const uint8_t> code, bool is_64_bit);

  /// Whether it has this one-byte opcode, as it is or promoted.
  bool is(uint8_t wanted) const { return opcode == wanted && (map == 0 || map == promoted_map); }
  bool is(uint8_t wanted, unsigned extension) const { return is(wanted) && (reg & 7U) == extension; }
  /// It pushes `third` and then `other`.
  bool is_push2() const { return map == promoted_map && is(0xff, 6) && other; }
};

} // namespace r2rscope
