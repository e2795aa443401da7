#pragma once

// The Thumb-2 instruction set, as far as flow and addresses go. Encodings are from the Arm Architecture Reference
// Manual, and as there, a wide instruction has its first halfword on top.

#include "arch/arm/address_tracker.h"
#include "arch/llvm/llvm_decoder.h"
#include <optional>

namespace r2rscope::arm32 {

class Thumb {
public:
  /// Calls keep r4 to r11.
  static constexpr arm::TrackerRules rules{.call_clobbers = 0x500f, .pointer_size = 4, .code_address_bits = 1};

  static LlvmTarget llvm_target();

  /// The next instruction of a run. Its size may be more than there is.
  arm::Word fetch(std::span<const uint8_t> code);
  static arm::Relative relative(arm::Word fetched, Rva rva);
  static bool decode(LlvmDecoder& llvm, arm::Word word, LlvmInstruction& instruction);
  /// Adds flow and the memory operand to `form`.
  /// For movt, where its 16 bits go.
  static std::optional<uint8_t> insertion_shift(arm::Word word);
  static arm::Effect classify(arm::Word word, InstructionForm& form);

private:
  /// The processor's ITSTATE: the next instruction's condition, and a mask for the rest of the block.
  uint8_t it_state_ = 0;
};

} // namespace r2rscope::arm32
