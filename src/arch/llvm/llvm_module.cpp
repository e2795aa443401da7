// The only file that includes LLVM's headers. cmake/Llvm.cmake builds it as a module.

#include "arch/llvm/llvm_decoder.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace r2rscope {
namespace {

class McDecoder final : public LlvmDecoder {
public:
  McDecoder(const llvm::Target& llvm_target, const LlvmTarget& target)
      : triple_(target.triple), registers_(llvm_target.createMCRegInfo(triple_)),
        assembler_(llvm_target.createMCAsmInfo(*registers_, triple_, options_)),
        subtarget_(llvm_target.createMCSubtargetInfo(triple_, "", target.features)),
        opcodes_(llvm_target.createMCInstrInfo()),
        context_(triple_, assembler_.get(), registers_.get(), subtarget_.get()),
        disassembler_(llvm_target.createMCDisassembler(*subtarget_, context_)),
        printer_(llvm_target.createMCInstPrinter(triple_, target.syntax, *assembler_, *opcodes_, *registers_)),
        overlaps_(registers_->getNumRegs()) {
    printer_->setPrintImmHex(true);
    for (unsigned reg = 1; reg < overlaps_.size(); ++reg) {
      if (const RegisterSet ours = set_of(target.register_named(registers_->getName(reg))); ours != 0) {
        for (llvm::MCRegAliasIterator alias(reg, registers_.get(), true); alias.isValid(); ++alias) {
          overlaps_[*alias] |= ours;
        }
      }
    }
  }

  bool decode(std::span<const uint8_t> bytes, LlvmInstruction& instruction) override {
    return !bytes.empty() && decode_first(bytes, instruction) == bytes.size();
  }

  size_t decode_first(std::span<const uint8_t> bytes, LlvmInstruction& instruction) override {
    llvm::MCInst decoded;
    uint64_t size = 0;
    if (disassembler_->getInstruction(decoded, size, {bytes.data(), bytes.size()}, 0, comments_) ==
        llvm::MCDisassembler::Fail) {
      return 0;
    }
    std::string& text = instruction.text;
    text.clear();
    llvm::raw_string_ostream out(text);
    printer_->printInst(&decoded, 0, "", *subtarget_, out);
    std::ranges::replace(text, '\t', ' ');
    text.erase(0, text.find_first_not_of(' '));
    text.erase(text.find_last_not_of(' ') + 1);
    note_registers(decoded, instruction);
    return size;
  }

private:
  void note_registers(const llvm::MCInst& decoded, LlvmInstruction& instruction) const {
    const llvm::MCInstrDesc& opcode = opcodes_->get(decoded.getOpcode());
    instruction.reads = instruction.writes = 0;
    for (unsigned index = 0; index < decoded.getNumOperands(); ++index) {
      if (const llvm::MCOperand& operand = decoded.getOperand(index); operand.isReg()) {
        // The list of a load-multiple starts at the last declared operand, and is declared as input.
        const bool is_loaded = opcode.isVariadic() && opcode.mayLoad() && index + 1 >= opcode.getNumOperands();
        (index < opcode.getNumDefs() || is_loaded ? instruction.writes : instruction.reads) |=
            overlaps_[operand.getReg()];
      }
    }
  }

  llvm::Triple triple_;
  llvm::MCTargetOptions options_;
  std::unique_ptr<llvm::MCRegisterInfo> registers_;
  std::unique_ptr<llvm::MCAsmInfo> assembler_;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_;
  std::unique_ptr<llvm::MCInstrInfo> opcodes_;
  llvm::MCContext context_;
  std::unique_ptr<llvm::MCDisassembler> disassembler_;
  std::unique_ptr<llvm::MCInstPrinter> printer_;
  llvm::raw_null_ostream comments_;
  /// For each of LLVM's registers, those of ours that it overlaps.
  std::vector<RegisterSet> overlaps_;
};

} // namespace

void r2rscope_make_llvm_decoder(const LlvmTarget& target, std::unique_ptr<LlvmDecoder>& decoder) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    LLVMInitializeARMTargetInfo();
    LLVMInitializeARMTargetMC();
    LLVMInitializeARMDisassembler();
    LLVMInitializeWebAssemblyTargetInfo();
    LLVMInitializeWebAssemblyTargetMC();
    LLVMInitializeWebAssemblyDisassembler();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
  });
  std::string unused_reason;
  if (const llvm::Target* found = llvm::TargetRegistry::lookupTarget(llvm::Triple(target.triple), unused_reason)) {
    decoder = std::make_unique<McDecoder>(*found, target);
  }
}

} // namespace r2rscope
