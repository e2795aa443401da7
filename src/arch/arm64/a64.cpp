#include "arch/arm64/a64.h"

#include "arch/arm64/arm64.h"

#include <array>
#include <bit>

namespace r2rscope::arm64 {
namespace {

using arm::bits;
using arm::Effect;

Register register_at(uint32_t word, unsigned lowest) { return make_register(bits(word, lowest, 5)); }

/// Where number 31 is the zero register.
Register value_register_at(uint32_t word, unsigned lowest) {
  return register_at(word, lowest) == sp ? Register::none : register_at(word, lowest);
}

bool is_vector_access(uint32_t word) { return bits(word, 26, 1) != 0; }

void note_data(InstructionForm& form, uint32_t word, unsigned size) {
  form.data_size = static_cast<uint8_t>(size);
  if (is_vector_access(word) && (size == 4 || size == 8)) {
    form.data_kind = size == 4 ? DataKind::float32 : DataKind::float64;
  }
}

Flow flow_of(uint32_t word) {
  if (A64::is_b_or_bl(word)) {
    return word >> 31 != 0 ? Flow::call : Flow::jump;
  }
  if (A64::is_b_cond(word) || A64::is_cbz_or_tbz(word)) {
    return Flow::branch;
  }
  if ((word & 0xfe000000) == 0xd6000000) { // br, blr, ret and their authenticating kin
    constexpr std::array flows{Flow::jump, Flow::call, Flow::stop};
    return flows.at(std::min(bits(word, 21, 3), 2U));
  }
  const bool is_trap = (word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0; // brk, udf
  return is_trap ? Flow::stop : Flow::next;
}

Effect classify_memory_access(uint32_t word, InstructionForm& form) {
  const bool is_scaled = (word & 0x3b000000) == 0x39000000;
  if (is_scaled || (word & 0x3b200c00) == 0x38000000) { // ldr and str with an offset; ldur and stur
    const bool is_quad = is_vector_access(word) && bits(word, 23, 1) != 0;
    const unsigned size = is_quad ? 16 : 1U << (word >> 30);
    note_data(form, word, size);
    form.memory_base = register_at(word, 5);
    form.memory_offset = static_cast<int32_t>(is_scaled ? bits(word, 10, 12) * size : arm::signed_bits(word, 12, 9));
    if ((word & 0xfec00000) == 0xf8400000) {
      return {Effect::Kind::load_pointer, value_register_at(word, 0)};
    }
  } else if ((word & 0x3b800000) == 0x29000000) { // ldp and stp with an offset
    const unsigned size = 4U << (is_vector_access(word) ? word >> 30 : word >> 31);
    form.data_size = static_cast<uint8_t>(2 * size);
    form.memory_base = register_at(word, 5);
    form.memory_offset = static_cast<int32_t>(arm::signed_bits(word, 15, 7) * size);
  } else if ((word & 0x3fbf7c00) == 0x089f7c00 || (word & 0x3ffffc00) == 0x38bfc000) { // ldar, stlr; ldapr
    form.data_size = static_cast<uint8_t>(1U << (word >> 30));
    form.memory_base = register_at(word, 5);
    if (form.data_size == 8 && (form.writes != 0)) {
      return {Effect::Kind::load_pointer, value_register_at(word, 0)};
    }
  } else if ((word & 0xffe01c00) == 0xb8601800) { // ldr w, [base, index, lsl #2]
    return {Effect::Kind::load_entry, value_register_at(word, 0), register_at(word, 5)};
  }
  return {};
}

} // namespace

LlvmTarget A64::llvm_target() {
  return {"aarch64", "+all", [](std::string_view name) {
            if (name == "FP" || name == "LR") {
              return name == "FP" ? fp : lr;
            }
            return architecture().register_named(name.starts_with('Q') ? concat('v', name.substr(1)) : name);
          }};
}

bool A64::decode(LlvmDecoder& llvm, arm::Word word, LlvmInstruction& instruction) {
  return llvm.decode(std::bit_cast<std::array<uint8_t, 4>>(word.bits), instruction);
}

Effect A64::classify(arm::Word fetched, InstructionForm& form) {
  const uint32_t word = fetched.bits;
  form.flow = flow_of(word);
  if (is_adr_or_adrp(word)) {
    return {word >> 31 != 0 ? Effect::Kind::page : Effect::Kind::address, value_register_at(word, 0)};
  }
  if (is_literal_load(word)) {
    note_data(form, word, is_vector_access(word) ? 4U << (word >> 30) : 4U << bits(word, 30, 1));
    return {word >> 24 == 0x58 ? Effect::Kind::load_literal : Effect::Kind::none, value_register_at(word, 0)};
  }
  if ((word & 0xffdffc1f) == 0xd61f0000) { // br, blr
    return {Effect::Kind::transfer, Register::none, value_register_at(word, 5)};
  }
  if ((word & 0xffc00000) == 0x91000000) {
    return {Effect::Kind::add_constant, register_at(word, 0), register_at(word, 5), Register::none, bits(word, 10, 12)};
  }
  if ((word & 0xffe0ffe0) == 0xaa0003e0) {
    return {Effect::Kind::move, value_register_at(word, 0), value_register_at(word, 16)};
  }
  if ((word & 0xffe0fc00) == 0x8b000000) {
    return {Effect::Kind::add_registers, value_register_at(word, 0), value_register_at(word, 5),
            value_register_at(word, 16)};
  }
  return classify_memory_access(word, form);
}

} // namespace r2rscope::arm64
