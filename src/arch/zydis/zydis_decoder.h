#pragma once

// Turns the bytes of one instruction into its form, with Zydis.

#include "arch/disassembler.h"
#include "arch/zydis/zydis_disassembler.h"

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <span>

namespace r2rscope {

/// Which bytes of an instruction make up its form.
struct InstructionShape {
  uint8_t size = 0;
  /// The distance to its target or the target's address, which is no part of the form. Its size is 0 if there is none.
  uint8_t field_offset = 0;
  uint8_t field_size = 0;
  bool is_absolute = false;

  bool operator==(const InstructionShape&) const = default;
};

/// The operand that leads to a target, if there is one.
struct TargetOperand {
  InstructionShape shape;
  TargetUse use = TargetUse::none;
  uint8_t index = UINT8_MAX;
};

struct ZydisInstruction {
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

/// Zydis's own functions, for which ours stand in.
struct ZydisPrinters {
  ZydisFormatterFunc mnemonic = nullptr;
  ZydisFormatterFunc displacement = nullptr;
  ZydisFormatterFunc immediate = nullptr;
};

class ZydisFormDecoder {
public:
  ZydisFormDecoder(ZydisMode mode, const DisassemblerOptions& options);

  /// False if the bytes do not start with an instruction that Zydis knows.
  bool decode(std::span<const uint8_t> bytes, ZydisInstruction& instruction) const;

  /// `relocation` is how far from the instruction's start the next absolute address lies.
  static TargetOperand target_of(const ZydisInstruction& instruction, size_t relocation);
  /// The leading bytes that settle the shape: all but displacements and immediates.
  static unsigned opcode_size(const ZydisInstruction& instruction);

  /// Appends the form's text to `text`.
  InstructionForm make_form(ZydisInstruction& instruction, const TargetOperand& target, Text& text,
                            Immediate& immediate) const;

private:
  Register register_of(ZydisRegister reg) const { return registers_[reg]; }
  void note_memory_operand(const ZydisDecodedOperand& operand, bool is_target, InstructionForm& form) const;

  Syntax syntax_;
  bool hides_process_addresses_;
  std::array<Register, ZYDIS_REGISTER_MAX_VALUE + 1> registers_{};
  ZydisDecoder decoder_{};
  ZydisFormatter formatter_{};
  ZydisFormatter sizing_formatter_{};
  ZydisPrinters printers_;
};

} // namespace r2rscope
