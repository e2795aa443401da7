#include "arch/zydis/zydis_disassembler.h"

#include "arch/zydis/form_index.h"
#include "arch/zydis/jump_tables.h"
#include "arch/zydis/newer_instructions.h"
#include "arch/zydis/zydis_decoder.h"
#include "base/readers.h"
#include "formats/pe/relocations.h"

#include <utility>

namespace r2rscope {
namespace {

/// Keeps memory flat on huge images. CoreLib has about half as many.
constexpr size_t most_forms = size_t{1} << 17;

class ZydisDisassembler final : public Disassembler {
public:
  ZydisDisassembler(ZydisMode mode, const AddressMap& addresses, const DisassemblerOptions& options)
      : addresses_(addresses), mode_(mode), decoder_(mode, options), newer_(mode, options),
        reuse_forms_(options.reuse_forms) {
    if (mode == ZydisMode::x86) {
      relocations_.emplace(addresses);
    }
  }

  void decode(std::span<const CodeRange> functions) override {
    if (forms_.size() > most_forms) {
      forget_forms();
      index_.clear();
    }
    instructions_.clear();
    jump_tables_.clear();
    computed_jumps_.clear();
    for (const CodeRange& function : functions) {
      decode_function(function);
    }
    for (const size_t index : computed_jumps_) {
      if (std::optional<JumpTable> table = find_jump_table(*this, index, mode_, addresses_)) {
        add_jump_table(std::move(*table));
      }
    }
  }

private:
  void decode_function(const CodeRange& function) {
    const RvaRange range{function.rva, static_cast<uint32_t>(function.bytes.size())};
    relocated_.clear();
    if (relocations_) {
      relocations_->find(range, relocated_);
    }
    // No instruction reaches this one.
    relocated_.push_back(range.end());
    const Rva* relocation = relocated_.data();
    const auto base = static_cast<uint32_t>(addresses_.preferred_base());

    Rva rva = range.rva;
    for (std::span<const uint8_t> code = function.bytes.span(); !code.empty();) {
      while (*relocation - range.rva < rva - range.rva) {
        ++relocation;
      }
      const FormIndex::Window window = FormIndex::window_at(code);
      const std::optional<FormIndex::Found> known = index_.find(window, code.size(), *relocation - rva);
      const auto [form, shape] = known ? *known : decode_new(code, window, *relocation - rva);
      if (form.is_computed_jump) {
        computed_jumps_.push_back(instructions_.size());
      }
      // Filled in place: copying it whole from separate stores would stall the processor.
      Instruction& instruction = instructions_.emplace_back();
      instruction.rva = rva;
      instruction.form = form.number;
      instruction.use = form.use;
      __builtin_prefetch(&forms_[form.number].size);
      __builtin_prefetch(&forms_[form.number]);
      rva = rva + shape.size;
      if (form.use != TargetUse::none) {
        const uint64_t bits = FormIndex::window_at(code.subspan(shape.field_offset)).low;
        const auto field = static_cast<uint32_t>(sign_extend(bits, shape.field_size * 8U));
        instruction.target = shape.is_absolute ? Rva{field - base} : rva + field;
      }
      code = code.subspan(shape.size);
    }
  }

  [[gnu::noinline]] FormIndex::Found decode_new(std::span<const uint8_t> code, FormIndex::Window window,
                                                size_t relocation) {
    const auto new_number = static_cast<uint32_t>(forms_.size());
    if (!decoder_.decode(code, scratch_)) {
      return decode_newer(code, window, relocation);
    }
    const TargetOperand target = ZydisFormDecoder::target_of(scratch_, relocation);
    FormIndex::Form form{new_number, target.use,
                         target.use == TargetUse::none && scratch_.decoded.mnemonic == ZYDIS_MNEMONIC_JMP};
    if (reuse_forms_) {
      form = index_.learn(window, target.shape, ZydisFormDecoder::opcode_size(scratch_), form);
    }
    if (form.number == new_number) {
      Immediate immediate;
      const InstructionForm made = decoder_.make_form(scratch_, target, form_text_, immediate);
      note_immediate(immediate);
      forms_.push_back(made);
    }
    return {form, target.shape};
  }

  FormIndex::Found decode_newer(std::span<const uint8_t> code, FormIndex::Window window, size_t relocation) {
    const IntelEncoding encoding = IntelEncoding::read(code, mode_ == ZydisMode::x64);
    const std::span<const uint8_t> bytes =
        code.first(std::min({code.size(), size_t{encoding.size}, IntelEncoding::longest}));
    const TargetOperand target = NewerInstructions::target_of(encoding, relocation);
    FormIndex::Form form{static_cast<uint32_t>(forms_.size())};
    const std::optional<InstructionForm> made =
        bytes.size() == encoding.size ? newer_.make_form(bytes, encoding, target, form_text_) : std::nullopt;
    if (!made) {
      forms_.push_back(newer_.make_undecoded_form(bytes, form_text_));
      return {form, {.size = forms_.back().size}};
    }
    forms_.push_back(*made);
    form.use = target.use;
    form.is_computed_jump = target.use == TargetUse::none && made->flow == Flow::jump;
    if (reuse_forms_) {
      const unsigned fields = encoding.immediate.size + (encoding.memory ? encoding.memory->displacement.size : 0U);
      form = index_.learn(window, target.shape, encoding.size - fields, form);
    }
    return {form, target.shape};
  }

  const AddressMap& addresses_;
  ZydisMode mode_;
  ZydisFormDecoder decoder_;
  NewerInstructions newer_;
  bool reuse_forms_;
  FormIndex index_;
  ZydisInstruction scratch_{};
  std::optional<Relocations> relocations_;
  /// Those of the function in hand.
  std::vector<Rva> relocated_;
  std::vector<size_t> computed_jumps_;
};

} // namespace

std::unique_ptr<Disassembler> make_zydis_disassembler(ZydisMode mode, const AddressMap& addresses,
                                                      const DisassemblerOptions& options) {
  return std::make_unique<ZydisDisassembler>(mode, addresses, options);
}

} // namespace r2rscope
