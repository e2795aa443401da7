#pragma once

// Turns the bytes of one instruction into its form, with Zydis.

#include "arch/disassembler.h"

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <span>

namespace r2rscope {

/// Which bytes of an instruction make up its form.
struct InstructionShape {
  uint8_t size = 0;
  /// The distance to its target, which is no part of the form. Its size is 0 if there is none.
  uint8_t field_offset = 0;
  uint8_t field_size = 0;
  TargetUse use = TargetUse::none;

  bool operator==(const InstructionShape&) const = default;
};

struct ZydisInstruction {
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

class ZydisFormDecoder {
public:
  explicit ZydisFormDecoder(Syntax syntax);

  /// False if the bytes do not start with an instruction that Zydis knows.
  bool decode(std::span<const uint8_t> bytes, ZydisInstruction& instruction) const;

  static InstructionShape shape_of(const ZydisInstruction& instruction);
  /// The leading bytes that settle the shape: all but displacements and immediates.
  static unsigned opcode_size(const ZydisInstruction& instruction);

  /// Each appends the form's text to `text`.
  InstructionForm make_form(const ZydisInstruction& instruction, Text& text) const;
  InstructionForm make_undecoded_form(uint8_t byte, Text& text) const;

private:
  Syntax syntax_;
  ZydisDecoder decoder_{};
  ZydisFormatter formatter_{};
  ZydisFormatter sizing_formatter_{};
  ZydisFormatterFunc print_mnemonic_ = nullptr;
};

} // namespace r2rscope
