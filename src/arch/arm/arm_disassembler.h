#pragma once

// Disassembly for both Arm instruction sets. LLVM gives the text and the registers, once for each form. Its opcode
// numbers are private, so an `Isa` (A64 or Thumb) reads flow and addresses from the instruction's bits.

#include "arch/arm/address_tracker.h"
#include "arch/arm/form_cache.h"
#include "arch/llvm/llvm_decoder.h"

#include <memory>
#include <span>
#include <vector>

namespace r2rscope::arm {

/// All that does not depend on the instruction set.
class ArmDisassemblerBase : public Disassembler {
public:
  void decode(std::span<const CodeRange> functions) final;

protected:
  ArmDisassemblerBase(const AddressMap& addresses, const DisassemblerOptions& options, const LlvmTarget& target,
                      const TrackerRules& rules);

  /// Appends the instructions of a run of code that holds no data.
  virtual void decode_run(Rva rva, std::span<const uint8_t> code) = 0;

  template <class Make> uint32_t cached_form(uint64_t key, const Make& make) {
    if (!options_.reuse_forms) {
      return make();
    }
    uint32_t& form = cache_[key];
    return form == FormCache::missing ? form = make() : form;
  }

  /// A form for `decoded_`. If `has_target`, its last operand makes way for the target.
  InstructionForm start_form(Word word, bool has_target);
  void find_immediate(const InstructionForm& form, std::optional<uint8_t> inserts_at);
  uint32_t add_form(const InstructionForm& form, const Effect& effect);
  uint32_t add_data_form(std::span<const uint8_t> bytes, Flow flow);

  std::unique_ptr<LlvmDecoder> llvm_;
  LlvmInstruction decoded_;

private:
  void decode_around_data(std::span<const CodeRange> functions);
  void find_inline_data(std::span<const CodeRange> functions);
  void hide_address(Instruction& instruction);

  DisassemblerOptions options_;
  FormCache cache_;
  /// One for each form.
  std::vector<Effect> effects_;
  AddressTracker tracker_;
  /// Literal pools and jump tables among the instructions, in order.
  std::vector<RvaRange> inline_data_;
};

template <class Isa> class ArmDisassembler final : public ArmDisassemblerBase {
public:
  ArmDisassembler(const AddressMap& addresses, const DisassemblerOptions& options)
      : ArmDisassemblerBase(addresses, options, Isa::llvm_target(), Isa::rules) {}

private:
  void decode_run(Rva rva, std::span<const uint8_t> code) override {
    for (Isa isa; !code.empty();) {
      Word word = isa.fetch(code);
      if (word.size > code.size()) {
        instructions_.push_back({rva, {}, add_data_form(code.first(1), Flow::undecoded)});
        word.size = 1;
      } else {
        const Relative relative = Isa::relative(word, rva);
        word.bits &= ~relative.mask;
        const uint64_t key = word.bits | (uint64_t{word.predicate} << 32);
        const uint32_t form = cached_form(key, [&] { return make_form(word, relative, code.first(word.size)); });
        Instruction& instruction = instructions_.emplace_back();
        instruction.rva = rva;
        instruction.target = relative.target;
        instruction.form = form;
        if (relative.use != TargetUse::none && forms_[form].flow != Flow::undecoded) {
          instruction.use = relative.use;
        }
      }
      rva = rva + word.size;
      code = code.subspan(word.size);
    }
  }

  [[gnu::noinline]] uint32_t make_form(Word word, const Relative& relative, std::span<const uint8_t> bytes) {
    if (!Isa::decode(*llvm_, word, decoded_)) {
      return add_data_form(bytes, Flow::undecoded);
    }
    InstructionForm form = start_form(word, relative.mask != 0);
    const Effect effect = Isa::classify(word, form);
    find_immediate(form, Isa::insertion_shift(word));
    return add_form(form, effect);
  }
};

} // namespace r2rscope::arm
