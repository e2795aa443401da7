#pragma once

// The A64 instruction set, as far as flow and addresses go. Encodings are from the Arm Architecture Reference Manual.

#include "arch/arm/address_tracker.h"
#include "arch/arm/bit_field.h"
#include "arch/llvm/llvm_decoder.h"

#include <cstring>
#include <optional>

namespace r2rscope::arm64 {

struct A64 {
  /// Calls keep x19 to x29.
  static constexpr arm::TrackerRules rules{.call_clobbers = 0x4007ffff};

  static LlvmTarget llvm_target();

  static arm::Word fetch(std::span<const uint8_t> code) {
    arm::Word word{.size = 4};
    if (code.size() >= sizeof word.bits) {
      std::memcpy(&word.bits, code.data(), sizeof word.bits);
    }
    return word;
  }

  static bool is_adr_or_adrp(uint32_t bits) { return (bits & 0x1f000000) == 0x10000000; }
  static bool is_b_or_bl(uint32_t bits) { return (bits & 0x7c000000) == 0x14000000; }
  static bool is_b_cond(uint32_t bits) { return (bits & 0xff000010) == 0x54000000; }
  static bool is_cbz_or_tbz(uint32_t bits) { return (bits & 0x7c000000) == 0x34000000; }
  /// The fourth size of vector is unallocated.
  static bool is_literal_load(uint32_t bits) { return (bits & 0x3b000000) == 0x18000000 && bits >> 24 != 0xdc; }

  static arm::Relative relative(arm::Word word, Rva rva) {
    const uint32_t bits = word.bits;
    const auto in_words = [&](TargetUse use, arm::BitField field) {
      return arm::Relative{use, rva + (arm::signed_bits(bits, field.lowest, field.width) * 4), field.mask()};
    };
    if ((bits & 0x10000000) == 0) {
      return {};
    }
    if (is_adr_or_adrp(bits)) {
      constexpr uint32_t mask = 0x60ffffe0;
      const uint32_t distance = (arm::signed_bits(bits, 5, 19) << 2) | arm::bits(bits, 29, 2);
      return bits >> 31 == 0 ? arm::Relative{TargetUse::address, rva + distance, mask}
                             : arm::Relative{TargetUse::none, Rva{raw(rva) & ~0xfffU} + (distance << 12), mask};
    }
    if (is_b_or_bl(bits)) {
      return in_words(TargetUse::code, {0, 26});
    }
    if (is_b_cond(bits) || is_cbz_or_tbz(bits)) {
      return in_words(TargetUse::code, {5, arm::bits(bits, 25, 1) != 0 ? 14U : 19U});
    }
    return is_literal_load(bits) ? in_words(TargetUse::memory, {5, 19}) : arm::Relative{};
  }

  static bool decode(LlvmDecoder& llvm, arm::Word word, LlvmInstruction& instruction);
  /// Adds flow and the memory operand to `form`.
  /// For movk, where its 16 bits go.
  static std::optional<uint8_t> insertion_shift(arm::Word word) {
    const bool is_movk = (word.bits & 0x7f800000) == 0x72800000;
    return is_movk ? std::optional(static_cast<uint8_t>(arm::bits(word.bits, 21, 2) * 16)) : std::nullopt;
  }
  static arm::Effect classify(arm::Word fetched, InstructionForm& form);
};

} // namespace r2rscope::arm64
