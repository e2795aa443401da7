#include "arch/zydis/zydis_disassembler.h"

#include "arch/zydis/form_index.h"
#include "arch/zydis/jump_tables.h"
#include "arch/zydis/zydis_decoder.h"
#include "base/readers.h"

#include <utility>

namespace r2rscope {
namespace {

/// Keeps memory flat on huge images. CoreLib has about half as many.
constexpr size_t most_forms = size_t{1} << 17;

class ZydisDisassembler final : public Disassembler {
public:
  ZydisDisassembler(const AddressMap& addresses, const DisassemblerOptions& options)
      : addresses_(addresses), decoder_(options.syntax), reuse_forms_(options.reuse_forms) {}

  void decode(std::span<const CodeRange> functions) override {
    if (forms_.size() > most_forms) {
      forms_.clear();
      form_text_.clear();
      index_.clear();
    }
    instructions_.clear();
    jump_tables_.clear();
    for (const CodeRange& function : functions) {
      decode_function(function);
    }
    for (size_t index = 0; index < instructions_.size(); ++index) {
      if (instructions_[index].use == TargetUse::none && form(instructions_[index]).flow == Flow::jump) {
        if (std::optional<JumpTable> table = find_jump_table(*this, index, decoder_, addresses_)) {
          add_jump_table(std::move(*table));
        }
      }
    }
  }

private:
  void decode_function(const CodeRange& function) {
    Rva rva = function.rva;
    for (std::span<const uint8_t> code = function.bytes.span(); !code.empty();) {
      const FormIndex::Window window = FormIndex::window_at(code);
      const std::optional<FormIndex::Found> known = index_.find(window, code.size());
      const auto [form, shape] = known ? *known : decode_new(code, window);
      Instruction& instruction = instructions_.emplace_back(Instruction{rva, {}, form, shape.use});
      rva = rva + shape.size;
      if (shape.use != TargetUse::none) {
        const uint64_t field = FormIndex::window_at(code.subspan(shape.field_offset)).low;
        instruction.target = rva + static_cast<uint32_t>(sign_extend(field, shape.field_size * 8U));
      }
      code = code.subspan(shape.size);
    }
  }

  FormIndex::Found decode_new(std::span<const uint8_t> code, FormIndex::Window window) {
    const auto new_form = static_cast<uint32_t>(forms_.size());
    if (!decoder_.decode(code, scratch_)) {
      forms_.push_back(decoder_.make_undecoded_form(code.front(), form_text_));
      return {new_form, {.size = 1}};
    }
    const InstructionShape shape = ZydisFormDecoder::shape_of(scratch_);
    const uint32_t form =
        reuse_forms_ ? index_.learn(window, shape, ZydisFormDecoder::opcode_size(scratch_), new_form) : new_form;
    if (form == new_form) {
      forms_.push_back(decoder_.make_form(scratch_, form_text_));
    }
    return {form, shape};
  }

  const AddressMap& addresses_;
  ZydisFormDecoder decoder_;
  bool reuse_forms_;
  FormIndex index_;
  ZydisInstruction scratch_{};
};

} // namespace

std::unique_ptr<Disassembler> make_zydis_disassembler(const AddressMap& addresses, const DisassemblerOptions& options) {
  return std::make_unique<ZydisDisassembler>(addresses, options);
}

} // namespace r2rscope
