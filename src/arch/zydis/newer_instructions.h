#pragma once

// The forms of instructions that Zydis refuses, such as those of APX and AVX10.2. LLVM is asked about them, and its
// text is respelled as Zydis would have it. LLVM is loaded at the first such instruction, so other code never pays for
// it.

#include "arch/llvm/llvm_decoder.h"
#include "arch/zydis/encoding.h"
#include "arch/zydis/zydis_decoder.h"

#include <memory>
#include <optional>
#include <span>
#include <string>

namespace r2rscope {

class NewerInstructions {
public:
  NewerInstructions(ZydisMode mode, const DisassemblerOptions& options) : mode_(mode), options_(options) {}

  /// `relocation` is how far from the instruction's start the next absolute address lies.
  static TargetOperand target_of(const IntelEncoding& encoding, size_t relocation);

  /// `bytes` are exactly one instruction. Nothing if LLVM does not know it either. Each appends the form's text.
  std::optional<InstructionForm> make_form(std::span<const uint8_t> bytes, const IntelEncoding& encoding,
                                           const TargetOperand& target, Text& text);
  InstructionForm make_undecoded_form(std::span<const uint8_t> bytes, Text& text) const;

private:
  bool load();
  /// Intel's text is needed whatever the syntax, since only that gives the size of a memory operand.
  bool decode(std::span<const uint8_t> bytes, LlvmInstruction& intel, std::string& shown);

  ZydisMode mode_;
  DisassemblerOptions options_;
  bool has_tried_loading_ = false;
  std::unique_ptr<LlvmDecoder> intel_;
  std::unique_ptr<LlvmDecoder> att_;
};

} // namespace r2rscope
