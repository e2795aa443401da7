#include "arch/zydis/zydis_decoder.h"

#include "arch/process_address.h"
#include "arch/x64/x64.h"
#include "arch/x86/x86.h"

#include <Zycore/String.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope {
namespace {

/// What the formatter's hooks note while it prints one instruction. Positions count from the start of its text.
struct Marks {
  Syntax syntax = Syntax::intel;
  size_t name = InstructionForm::no_position;
  size_t first_operand = 0;
  const ZydisDecodedOperand* target = nullptr;
  ZydisPrinters printers;
  bool hides_process_addresses = false;
  bool has_hidden = false;
  Immediate immediate;

  bool hide(uint64_t constant) {
    const bool is_hidden = hides_process_addresses && could_be_process_address(constant);
    has_hidden = has_hidden || is_hidden;
    return is_hidden;
  }
};

ZyanString* open_token(ZydisFormatterBuffer* buffer, ZydisTokenType type) {
  ZyanString* string = nullptr;
  ZydisFormatterBufferAppend(buffer, type);
  ZydisFormatterBufferGetString(buffer, &string);
  return string;
}

size_t length_of(const ZyanString* string) {
  ZyanUSize size = 0;
  ZyanStringGetSize(string, &size);
  return size;
}

ZyanStatus append(ZyanString* string, const char* text) {
  ZyanStringView view;
  ZyanStringViewInsideBuffer(&view, text);
  return ZyanStringAppend(string, &view);
}

/// Prints nothing for a target, and notes the place, since the name differs with each use of the form.
ZyanStatus leave_room_for_name(const ZydisFormatter* /*formatter*/, ZydisFormatterBuffer* buffer,
                               ZydisFormatterContext* context) {
  auto& marks = *static_cast<Marks*>(context->user_data);
  ZyanString* string = open_token(buffer, ZYDIS_TOKEN_SYMBOL);
  const ZydisDecodedOperand& operand = *context->operand;
  const bool in_memory = operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
  if (in_memory && &operand != marks.target) {
    const uint64_t mask = UINT64_MAX >> (64 - context->instruction->address_width);
    const uint64_t address = static_cast<uint64_t>(operand.mem.disp.value) & mask;
    return append(string, marks.hide(address) ? "#addr" : concat(Hex{address}).c_str());
  }
  marks.name = length_of(string);
  return append(string,
                marks.syntax == Syntax::att && in_memory && operand.mem.base == ZYDIS_REGISTER_RIP ? "(%rip)" : "");
}

ZyanStatus print_immediate(const ZydisFormatter* formatter, ZydisFormatterBuffer* buffer,
                           ZydisFormatterContext* context) {
  auto& marks = *static_cast<Marks*>(context->user_data);
  const ZyanString* string = open_token(buffer, ZYDIS_TOKEN_IMMEDIATE);
  // AT&T's dollar sign is no part of the number.
  const size_t start = length_of(string) + (marks.syntax == Syntax::att ? 1 : 0);
  const ZyanStatus status = marks.printers.immediate(formatter, buffer, context);
  const bool is_load = context->instruction->mnemonic == ZYDIS_MNEMONIC_MOV;
  marks.immediate = {.value = context->operand->imm.value.u,
                     .position = static_cast<uint8_t>(start),
                     .text_size = static_cast<uint8_t>(length_of(string) - start),
                     .use = is_load ? Immediate::Use::load : Immediate::Use::operand};
  return status;
}

/// Prints a displacement or an immediate, or leaves room for a name if it is an absolute address.
ZyanStatus print_number(const ZydisFormatter* formatter, ZydisFormatterBuffer* buffer, ZydisFormatterContext* context) {
  auto& marks = *static_cast<Marks*>(context->user_data);
  const bool in_memory = context->operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
  if (!in_memory && marks.hide(context->operand->imm.value.u)) {
    return append(open_token(buffer, ZYDIS_TOKEN_IMMEDIATE), "#addr");
  }
  if (context->operand != marks.target) {
    return (in_memory ? marks.printers.displacement : print_immediate)(formatter, buffer, context);
  }
  if (in_memory == (marks.syntax == Syntax::intel)) {
    append(open_token(buffer, ZYDIS_TOKEN_DELIMITER), in_memory ? "+" : "$");
  }
  return leave_room_for_name(formatter, buffer, context);
}

ZyanStatus before_operand(const ZydisFormatter* /*formatter*/, ZydisFormatterBuffer* buffer,
                          ZydisFormatterContext* context) {
  auto& marks = *static_cast<Marks*>(context->user_data);
  ZyanString* string = open_token(buffer, ZYDIS_TOKEN_DELIMITER);
  marks.first_operand = marks.first_operand != 0 ? marks.first_operand : length_of(string);
  const bool is_indirect_transfer = context->instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
                                    context->operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
  // Zydis leaves out AT&T's star before version 4.1.
  const bool needs_star = marks.syntax == Syntax::att && is_indirect_transfer && ZYDIS_VERSION < 0x0004'0001'0000'0000;
  return append(string, needs_star ? "*" : "");
}

/// AT&T's suffix for an x87 instruction's operand in memory, where Zydis would give that of an integer instruction.
std::string_view x87_suffix(const ZydisFormatterContext& context) {
  for (const ZydisDecodedOperand& operand : std::span(context.operands, context.instruction->operand_count_visible)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      switch (operand.element_type) {
      case ZYDIS_ELEMENT_TYPE_FLOAT32: return "s";
      case ZYDIS_ELEMENT_TYPE_FLOAT64: return "l";
      case ZYDIS_ELEMENT_TYPE_FLOAT80: return "t";
      default: break;
      }
    }
  }
  return {};
}

/// Spells mnemonics as the JIT's own listings and objdump do: `je` and `jg`, where Zydis has `jz` and `jnle`.
ZyanStatus print_mnemonic(const ZydisFormatter* formatter, ZydisFormatterBuffer* buffer,
                          ZydisFormatterContext* context) {
  using Synonym = std::pair<std::string_view, std::string_view>;
  constexpr auto synonyms =
      std::to_array<Synonym>({{"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}});
  const std::string_view mnemonic = ZydisMnemonicGetString(context->instruction->mnemonic);
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    const auto* synonym = mnemonic.starts_with(stem)
                              ? std::ranges::find(synonyms, mnemonic.substr(stem.size()), &Synonym::first)
                              : synonyms.end();
    if (synonym != synonyms.end()) {
      return append(open_token(buffer, ZYDIS_TOKEN_MNEMONIC), concat(stem, synonym->second).c_str());
    }
  }
  const auto& marks = *static_cast<Marks*>(context->user_data);
  if (marks.syntax == Syntax::att && context->instruction->mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
    return append(open_token(buffer, ZYDIS_TOKEN_MNEMONIC), "movslq");
  }
  if (marks.syntax == Syntax::att && context->instruction->meta.category == ZYDIS_CATEGORY_X87_ALU) {
    if (const std::string_view suffix = x87_suffix(*context); !suffix.empty()) {
      return append(open_token(buffer, ZYDIS_TOKEN_MNEMONIC), concat(mnemonic, suffix).c_str());
    }
  }
  // Zydis would add a size suffix to vector instructions too, where AT&T has one only if the size can vary.
  const bool is_vector = context->instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
                         context->instruction->meta.category == ZYDIS_CATEGORY_CONVERT ||
                         std::any_of(context->operands, context->operands + context->instruction->operand_count_visible,
                                     [](const ZydisDecodedOperand& operand) {
                                       return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                              ZydisRegisterGetClass(operand.reg.value) == ZYDIS_REGCLASS_XMM;
                                     });
  const auto has = [&](std::string_view part) { return mnemonic.find(part) != std::string_view::npos; };
  if (is_vector && !has("si2s") && !(mnemonic.starts_with('v') && (has("pd2") || has("fpclassp")))) {
    return append(open_token(buffer, ZYDIS_TOKEN_MNEMONIC), ZydisMnemonicGetString(context->instruction->mnemonic));
  }
  return marks.printers.mnemonic(formatter, buffer, context);
}

/// Returns the function that the hook replaces.
ZydisFormatterFunc set_hook(ZydisFormatter& formatter, ZydisFormatterFunction which, ZydisFormatterFunc hook) {
  const void* pointer = reinterpret_cast<const void*>(hook);
  ZydisFormatterSetHook(&formatter, which, &pointer);
  return reinterpret_cast<ZydisFormatterFunc>(const_cast<void*>(pointer));
}

Register whole_register(ZydisRegister reg, uint32_t first_xmm) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  const auto id = static_cast<uint8_t>(ZydisRegisterGetId(whole));
  switch (ZydisRegisterGetClass(whole)) {
  case ZYDIS_REGCLASS_GPR64: return make_register(id);
  case ZYDIS_REGCLASS_ZMM: return make_register(first_xmm + id);
  default: return Register::none;
  }
}

Flow flow_of(const ZydisDecodedInstruction& instruction) {
  switch (instruction.meta.category) {
  case ZYDIS_CATEGORY_CALL: return Flow::call;
  case ZYDIS_CATEGORY_COND_BR: return Flow::branch;
  case ZYDIS_CATEGORY_UNCOND_BR: return Flow::jump;
  case ZYDIS_CATEGORY_RET: return Flow::stop;
  default: return instruction.mnemonic == ZYDIS_MNEMONIC_INT3 ? Flow::stop : Flow::next;
  }
}

std::span<const ZydisDecodedOperand> visible_operands(const ZydisInstruction& instruction) {
  return std::span(instruction.operands).first(instruction.decoded.operand_count_visible);
}

/// Such as `xor eax, eax`, which does not depend on what the register held.
bool is_zeroing(const ZydisInstruction& instruction) {
  constexpr std::array exclusive_ors{ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_XORPS, ZYDIS_MNEMONIC_VXORPS,
                                     ZYDIS_MNEMONIC_PXOR};
  const auto is_first_register = [&](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == instruction.operands[0].reg.value;
  };
  return std::ranges::count(exclusive_ors, instruction.decoded.mnemonic) > 0 &&
         std::ranges::all_of(visible_operands(instruction), is_first_register);
}

/// Zydis leaves out the size of a memory operand in `inc [rax]` and `cvtsi2ss xmm0, [rax]`, where nothing implies it.
bool needs_operand_size(const ZydisInstruction& instruction) {
  constexpr std::array conversions{ZYDIS_MNEMONIC_CVTSI2SS, ZYDIS_MNEMONIC_VCVTSI2SS, ZYDIS_MNEMONIC_CRC32};
  const ZydisDecodedInstruction& decoded = instruction.decoded;
  const bool is_pointer =
      decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE || decoded.meta.category == ZYDIS_CATEGORY_PUSH;
  return (decoded.operand_count_visible == 1 && !is_pointer) || decoded.meta.category == ZYDIS_CATEGORY_SHIFT ||
         decoded.meta.category == ZYDIS_CATEGORY_ROTATE || std::ranges::count(conversions, decoded.mnemonic) > 0;
}

} // namespace

ZydisFormDecoder::ZydisFormDecoder(ZydisMode mode, const DisassemblerOptions& options)
    : syntax_(options.syntax), hides_process_addresses_(options.hides_process_addresses) {
  const bool is_wide = mode == ZydisMode::x64;
  for (size_t reg = 0; reg < registers_.size(); ++reg) {
    registers_[reg] = whole_register(static_cast<ZydisRegister>(reg), is_wide ? x64::first_xmm : x86::first_xmm);
  }
  ZydisDecoderInit(&decoder_, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                   is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  ZydisFormatterInit(&formatter_, syntax_ == Syntax::att ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED);
  ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED);
  set_hook(formatter_, ZYDIS_FORMATTER_FUNC_PRINT_ADDRESS_ABS, leave_room_for_name);
  set_hook(formatter_, ZYDIS_FORMATTER_FUNC_PRE_OPERAND, before_operand);
  printers_ = {set_hook(formatter_, ZYDIS_FORMATTER_FUNC_PRINT_MNEMONIC, print_mnemonic),
               set_hook(formatter_, ZYDIS_FORMATTER_FUNC_PRINT_DISP, print_number),
               set_hook(formatter_, ZYDIS_FORMATTER_FUNC_PRINT_IMM, print_number)};
  sizing_formatter_ = formatter_;
  ZydisFormatterSetProperty(&sizing_formatter_, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
}

bool ZydisFormDecoder::decode(std::span<const uint8_t> bytes, ZydisInstruction& instruction) const {
  ZydisDecoderContext context;
  return ZYAN_SUCCESS(
             ZydisDecoderDecodeInstruction(&decoder_, &context, bytes.data(), bytes.size(), &instruction.decoded)) &&
         // APX reuses the bit that told the Xeon Phi's instructions apart.
         instruction.decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX &&
         ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder_, &context, &instruction.decoded, instruction.operands.data(),
                                                 instruction.decoded.operand_count_visible));
}

TargetOperand ZydisFormDecoder::target_of(const ZydisInstruction& instruction, size_t relocation) {
  const ZydisDecodedInstruction& decoded = instruction.decoded;
  for (uint8_t index = 0; index < decoded.operand_count_visible; ++index) {
    const ZydisDecodedOperand& operand = instruction.operands[index];
    const auto target = [&](const auto& field, bool is_absolute, TargetUse use) {
      return TargetOperand{
          {decoded.length, field.offset, static_cast<uint8_t>(field.size / 8), is_absolute}, use, index};
    };
    const auto is_relocated = [&](const auto& field) { return field.size == 32 && field.offset == relocation; };
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      if (operand.imm.is_relative != 0) {
        return target(decoded.raw.imm[0], false, TargetUse::code);
      }
      if (is_relocated(decoded.raw.imm[0])) {
        return target(decoded.raw.imm[0], true, TargetUse::address);
      }
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const bool is_relative = operand.mem.base == ZYDIS_REGISTER_RIP;
      // With a register added, what is read is not at the target.
      const bool is_exact = operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN && operand.mem.index == ZYDIS_REGISTER_NONE &&
                            (is_relative || operand.mem.base == ZYDIS_REGISTER_NONE);
      if (is_relative || is_relocated(decoded.raw.disp)) {
        return target(decoded.raw.disp, !is_relative, is_exact ? TargetUse::memory : TargetUse::address);
      }
    }
  }
  return {{decoded.length}};
}

unsigned ZydisFormDecoder::opcode_size(const ZydisInstruction& instruction) {
  const auto& raw = instruction.decoded.raw;
  return instruction.decoded.length - ((0U + raw.disp.size + raw.imm[0].size + raw.imm[1].size) / 8);
}

void ZydisFormDecoder::note_memory_operand(const ZydisDecodedOperand& operand, bool is_target,
                                           InstructionForm& form) const {
  form.reads |= set_of(register_of(operand.mem.base)) | set_of(register_of(operand.mem.index));
  if (operand.mem.index == ZYDIS_REGISTER_NONE && !is_target) {
    form.memory_base = register_of(operand.mem.base);
    form.memory_offset = static_cast<int32_t>(operand.mem.disp.value);
  }
  form.data_size = static_cast<uint8_t>(operand.mem.type == ZYDIS_MEMOP_TYPE_MEM ? std::min(operand.size / 8, 64) : 0);
  // Whole vectors are moved with the single-precision instructions, whatever they hold.
  const bool is_scalar = operand.element_count == 1;
  if (is_scalar && operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT32) {
    form.data_kind = DataKind::float32;
  } else if (is_scalar && operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT64) {
    form.data_kind = DataKind::float64;
  }
}

InstructionForm ZydisFormDecoder::make_form(ZydisInstruction& instruction, const TargetOperand& target, Text& text,
                                            Immediate& immediate) const {
  ZydisDecodedOperand* named = target.use == TargetUse::none ? nullptr : &instruction.operands.at(target.index);
  if (named != nullptr && named->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    named->mem.disp.value = 1; // The formatter would leave out a zero.
  }
  InstructionForm form;
  form.size = instruction.decoded.length;
  form.flow = flow_of(instruction.decoded);
  // The operands of a long nop mean nothing.
  for (const ZydisDecodedOperand& operand : instruction.decoded.mnemonic == ZYDIS_MNEMONIC_NOP
                                                ? std::span<const ZydisDecodedOperand>()
                                                : visible_operands(instruction)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      note_memory_operand(operand, &operand == named, form);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const RegisterSet reg = set_of(register_of(operand.reg.value));
      form.reads |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 ? reg : 0;
      form.writes |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 ? reg : 0;
    }
  }
  form.reads = is_zeroing(instruction) ? 0 : form.reads;

  std::array<char, InstructionForm::no_position> buffer{};
  Marks marks{
      .syntax = syntax_, .target = named, .printers = printers_, .hides_process_addresses = hides_process_addresses_};
  ZydisFormatterFormatInstruction(needs_operand_size(instruction) ? &sizing_formatter_ : &formatter_,
                                  &instruction.decoded, instruction.operands.data(),
                                  instruction.decoded.operand_count_visible, buffer.data(), buffer.size(), 0, &marks);
  const size_t start = text.size();
  text << std::string_view(buffer.data());
  form.text = text.since(start);
  form.hides_address = marks.has_hidden;
  immediate = marks.immediate;
  form.is_padding = instruction.decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
  form.name_position = static_cast<uint8_t>(marks.name);
  form.mnemonic_size = static_cast<uint8_t>(marks.first_operand != 0 ? marks.first_operand - 1 : form.text.size);
  return form;
}

} // namespace r2rscope
