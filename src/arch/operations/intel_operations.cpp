#include "arch/operations/readers.h"

#include <Zydis/Zydis.h>

#include <algorithm>

namespace r2rscope {
namespace {

/// `none` unless it is an integer register.
Register integer_register(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64
             ? make_register(static_cast<uint8_t>(ZydisRegisterGetId(whole)))
             : Register::none;
}

class IntelOperationReader {
public:
  explicit IntelOperationReader(unsigned pointer_size) : pointer_bits_(pointer_size * 8) {}

  Operation read(std::span<const uint8_t> bytes, const InstructionForm& form) {
    const bool is_wide = pointer_bits_ == 64;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded_, operands_.data())) ||
        decoded_.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX) {
      // Of an instruction that only LLVM knows, not even what it writes is certain.
      return {.writes = ~RegisterSet{0}, .writes_memory = true};
    }
    if (form.is_padding) {
      return {};
    }
    read_effects(form);
    read_kind(form);
    return operation_;
  }

private:
  bool is_register(size_t index) const { return register_at(index) != Register::none; }
  bool is(size_t index, ZydisOperandType type) const {
    return index < decoded_.operand_count_visible && operands_.at(index).type == type;
  }
  bool is_memory(size_t index) const { return is(index, ZYDIS_OPERAND_TYPE_MEMORY); }
  bool is_whole(size_t index) const { return operands_.at(index).size == pointer_bits_; }

  Register register_at(size_t index) const {
    return is(index, ZYDIS_OPERAND_TYPE_REGISTER) ? integer_register(operands_.at(index).reg.value) : Register::none;
  }

  /// None unless it is an immediate that is small enough to be no address.
  std::optional<int32_t> constant_at(size_t index) const {
    constexpr int64_t largest = 1 << 24;
    const int64_t value = operands_.at(index).imm.value.s;
    return is(index, ZYDIS_OPERAND_TYPE_IMMEDIATE) && value > -largest && value < largest
               ? std::optional(static_cast<int32_t>(value))
               : std::nullopt;
  }

  void read_effects(const InstructionForm& form) {
    for (size_t index = 0; index < decoded_.operand_count; ++index) {
      const ZydisDecodedOperand& operand = operands_.at(index);
      const bool is_written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is_written) {
        operation_.writes |= set_of(integer_register(operand.reg.value));
      } else if (is_memory(index) && operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB) {
        operation_.sum = {integer_register(operand.mem.base), integer_register(operand.mem.index),
                          static_cast<int32_t>(operand.mem.disp.value), std::max<uint32_t>(operand.mem.scale, 1)};
        operation_.size = form.data_size;
        operation_.writes_memory = is_written;
      } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && is_written) {
        operation_.writes_memory = decoded_.meta.category == ZYDIS_CATEGORY_STRINGOP;
      }
    }
  }

  void become(Operation::Kind kind, Register first, Register second = Register::none) {
    operation_.kind = kind;
    operation_.registers = {first, second};
  }

  /// A write of 8 or 16 bits leaves the rest of the register as it was.
  void compute(const Sum& sum, Operation::Kind kind = Operation::Kind::sum, Register factor = Register::none) {
    if (is_register(0) && operands_[0].size >= 32 && operation_.size == 0) {
      become(kind, register_at(0), factor);
      operation_.sum = sum;
      operation_.is_narrow = !is_whole(0) || decoded_.mnemonic == ZYDIS_MNEMONIC_MOVSXD;
    }
  }

  void read_move() {
    if (is_memory(0)) {
      become(Operation::Kind::store, register_at(1));
    } else if (is_memory(1)) {
      become(Operation::Kind::load, register_at(0));
    } else if (is_register(1)) {
      compute({register_at(1)});
    } else if (const std::optional<int32_t> constant = constant_at(1)) {
      compute({.offset = *constant});
    } else if (is_register(0)) {
      become(Operation::Kind::absolute, register_at(0));
    }
  }

  void read_comparison() {
    const size_t other = is_memory(0) ? 1 : 0;
    operation_.is_probe = is_memory(0) && is_register(1) && register_at(1) == operation_.sum.base &&
                          (operands_[1].size < pointer_bits_ || operation_.sum.offset == 0) &&
                          operation_.sum.index == Register::none;
    if (is_whole(0) && is_register(other) && (is_memory(1 - other) || is_register(1))) {
      become(Operation::Kind::compare, register_at(other), operation_.size == 0 ? register_at(1) : Register::none);
    }
  }

  /// What the instruction leaves in its first operand, where that is a sum.
  std::optional<Sum> computed_sum() const {

    const auto only_if = [](bool holds, const Sum& sum) { return holds ? std::optional(sum) : std::nullopt; };
    const Register first = register_at(0);
    const std::optional<int32_t> constant = constant_at(decoded_.operand_count_visible - 1U);
    const int32_t number = constant.value_or(0);
    switch (decoded_.mnemonic) {
    case ZYDIS_MNEMONIC_LEA: return operation_.sum;
    case ZYDIS_MNEMONIC_INC: return Sum{first, Register::none, 1};
    case ZYDIS_MNEMONIC_DEC: return Sum{first, Register::none, -1};
    case ZYDIS_MNEMONIC_ADD: return only_if(constant || is_register(1), {first, register_at(1), number});
    case ZYDIS_MNEMONIC_SUB: return only_if(constant.has_value(), {first, Register::none, -number});
    case ZYDIS_MNEMONIC_XOR: return only_if(first == register_at(1), {});
    case ZYDIS_MNEMONIC_SHL:
      return only_if(constant && number >= 0 && number < 16, {.index = first, .scale = 1U << (number & 15)});
    case ZYDIS_MNEMONIC_IMUL:
      return only_if(number > 0 && is_register(1), {.index = register_at(1), .scale = static_cast<uint32_t>(number)});
    default: return std::nullopt;
    }
  }

  void read_arithmetic() {
    if (decoded_.operand_count_visible == 0) {
      return;
    }
    if (const std::optional<Sum> sum = computed_sum()) {
      compute(*sum);
    } else if (decoded_.meta.category == ZYDIS_CATEGORY_CMOV && is_register(1)) {
      compute({register_at(0), register_at(1)}, Operation::Kind::select);
    }
  }

  void read_kind(const InstructionForm& form) {
    if (form.flow == Flow::call || form.flow == Flow::jump) {
      become(Operation::Kind::transfer, register_at(0));
      return;
    }
    switch (decoded_.mnemonic) {
    case ZYDIS_MNEMONIC_JZ: become(Operation::Kind::branch_if_equal, Register::none); break;
    case ZYDIS_MNEMONIC_JNZ: become(Operation::Kind::branch_if_unequal, Register::none); break;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD: read_move(); break;
    case ZYDIS_MNEMONIC_CMP: read_comparison(); break;
    default: read_arithmetic();
    }
  }

  unsigned pointer_bits_;
  ZydisDecodedInstruction decoded_{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_{};
  Operation operation_;
};

} // namespace

Operation read_x64_operation(std::span<const uint8_t> bytes, const InstructionForm& form) {
  return IntelOperationReader(8).read(bytes, form);
}

Operation read_x86_operation(std::span<const uint8_t> bytes, const InstructionForm& form) {
  return IntelOperationReader(4).read(bytes, form);
}

} // namespace r2rscope
