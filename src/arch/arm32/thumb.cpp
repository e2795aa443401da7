#include "arch/arm32/thumb.h"

#include "arch/arm/bit_field.h"
#include "arch/arm32/arm32.h"

#include <array>
#include <bit>

namespace r2rscope::arm32 {
namespace {

using arm::bits;
using arm::Effect;
using arm::signed_bits;

// A narrow instruction's top half is zero, so a test of all 32 bits tells the two widths apart.
constexpr bool matches(uint32_t word, uint32_t mask, uint32_t pattern) { return (word & mask) == pattern; }
constexpr bool matches_narrow(uint32_t word, uint32_t mask, uint32_t pattern) {
  return matches(word, 0xffff0000 | mask, pattern);
}

bool is_it(uint32_t word) { return matches_narrow(word, 0xff00, 0xbf00) && bits(word, 0, 4) != 0; }
bool is_narrow_b_cond(uint32_t word) { return matches_narrow(word, 0xf000, 0xd000) && bits(word, 9, 3) != 7; }
bool is_wide_b_cond(uint32_t word) { return matches(word, 0xf800d000, 0xf0008000) && bits(word, 23, 3) != 7; }
bool is_cbz(uint32_t word) { return matches_narrow(word, 0xf500, 0xb100); }
bool is_narrow_b(uint32_t word) { return matches_narrow(word, 0xf800, 0xe000); }
bool is_wide_b_or_bl(uint32_t word) { return matches(word, 0xf8009000, 0xf0009000); }
bool is_bx_or_blx(uint32_t word) { return matches_narrow(word, 0xff07, 0x4700); }
bool is_narrow_literal_load(uint32_t word) { return matches_narrow(word, 0xf800, 0x4800); }
bool is_wide_literal_load(uint32_t word) { return matches(word, 0xff7f0000, 0xf85f0000); }
bool is_vldr_or_vstr(uint32_t word) { return matches(word, 0xff200e00, 0xed000a00); }
bool is_narrow_adr(uint32_t word) { return matches_narrow(word, 0xf800, 0xa000); }
bool is_wide_adr(uint32_t word) {
  return matches(word, 0xfbff8000, 0xf20f0000) || matches(word, 0xfbff8000, 0xf2af0000);
}

Register low_register(uint32_t word, unsigned lowest) { return make_register(bits(word, lowest, 3)); }
Register any_register(uint32_t word, unsigned lowest) { return make_register(bits(word, lowest, 4)); }
/// The destination of the narrow add and mov that reach every register.
Register split_register(uint32_t word) { return make_register((bits(word, 7, 1) << 3) | bits(word, 0, 3)); }

uint32_t twelve_bit_immediate(uint32_t word) {
  return (bits(word, 26, 1) << 11) | (bits(word, 12, 3) << 8) | bits(word, 0, 8);
}

/// `magnitude`, or its negative if the instruction's "up" bit is clear.
uint32_t directed(uint32_t word, unsigned up_bit, uint32_t magnitude) {
  return bits(word, up_bit, 1) != 0 ? magnitude : 0 - magnitude;
}

Flow flow_of(uint32_t word, RegisterSet writes) {
  if (is_narrow_b_cond(word) || is_wide_b_cond(word) || is_cbz(word)) {
    return Flow::branch;
  }
  if (is_narrow_b(word) || matches(word, 0xfff0ffe0, 0xe8d0f000)) { // tbb, tbh
    return Flow::jump;
  }
  if (is_wide_b_or_bl(word) || matches(word, 0xf800d001, 0xf000c000)) { // blx to Arm code
    return bits(word, 14, 1) != 0 ? Flow::call : Flow::jump;
  }
  if (is_bx_or_blx(word)) {
    const Flow leaves = any_register(word, 3) == lr ? Flow::stop : Flow::jump;
    return bits(word, 7, 1) != 0 ? Flow::call : leaves;
  }
  if ((writes & set_of(pc)) != 0) {
    const bool pops = matches_narrow(word, 0xff00, 0xbd00) || (writes & set_of(sp)) != 0;
    return pops ? Flow::stop : Flow::jump;
  }
  const bool is_trap = matches_narrow(word, 0xff00, 0xde00) || matches_narrow(word, 0xff00, 0xbe00); // udf, bkpt
  return is_trap ? Flow::stop : Flow::next;
}

Effect classify_memory_access(uint32_t word, InstructionForm& form) {
  const auto access = [&](Register base, uint32_t offset, uint32_t size, Register loaded = Register::none) {
    form.memory_base = base == pc ? Register::none : base;
    form.memory_offset = static_cast<int32_t>(offset);
    form.data_size = static_cast<uint8_t>(size);
    const Effect::Kind load = base == pc ? Effect::Kind::load_literal : Effect::Kind::load_pointer;
    return size == 4 && (form.writes & set_of(loaded)) != 0 ? Effect{load, loaded} : Effect{};
  };
  if (is_narrow_literal_load(word)) {
    return access(pc, 0, 4, low_register(word, 8));
  }
  if (word >> 12 >= 6 && word >> 12 <= 8) { // Narrow, of a word, a byte or a halfword.
    const uint32_t size = std::array{4U, 1U, 2U}.at((word >> 12) - 6);
    return access(low_register(word, 3), bits(word, 6, 5) * size, size, low_register(word, 0));
  }
  if (word >> 12 == 9) {
    return access(sp, bits(word, 0, 8) * 4, 4, low_register(word, 8));
  }
  const Register base = any_register(word, 16);
  const uint32_t size = 1U << bits(word, 21, 2);
  if (matches(word, 0xfe800000, 0xf8800000) || is_wide_literal_load(word)) {
    return access(base, bits(word, 0, 12), size, any_register(word, 12));
  }
  if (matches(word, 0xfe800f00, 0xf8000c00)) {
    return access(base, 0 - bits(word, 0, 8), size, any_register(word, 12));
  }
  if (is_vldr_or_vstr(word)) {
    form.data_kind = bits(word, 8, 1) != 0 ? DataKind::float64 : DataKind::float32;
    return access(base, directed(word, 23, bits(word, 0, 8) * 4), 4U << bits(word, 8, 1));
  }
  if (matches(word, 0xff600000, 0xe9400000)) { // ldrd, strd
    return access(base, directed(word, 23, bits(word, 0, 8) * 4), 8);
  }
  return matches(word, 0xfff0fff0, 0xf850f020) ? Effect{Effect::Kind::dispatch, Register::none, base} : Effect{};
}

Effect effect_of(uint32_t word, InstructionForm& form) {
  if (is_bx_or_blx(word)) {
    return {Effect::Kind::transfer, Register::none, any_register(word, 3)};
  }
  if (matches(word, 0xfb708000, 0xf2400000)) { // movw, movt
    const Register reg = any_register(word, 8);
    return {bits(word, 23, 1) != 0 ? Effect::Kind::set_high : Effect::Kind::set_low, reg, reg, Register::none,
            (bits(word, 16, 4) << 12) | twelve_bit_immediate(word)};
  }
  if (matches_narrow(word, 0xff78, 0x4478)) {
    return {Effect::Kind::add_pc, split_register(word), split_register(word)};
  }
  if (matches_narrow(word, 0xff00, 0x4600)) {
    return {Effect::Kind::move, split_register(word), any_register(word, 3)};
  }
  if (is_narrow_adr(word) || is_wide_adr(word)) {
    return {Effect::Kind::address, is_narrow_adr(word) ? low_register(word, 8) : any_register(word, 8)};
  }
  return classify_memory_access(word, form);
}

bool decode_halves(LlvmDecoder& llvm, uint32_t word, LlvmInstruction& instruction) {
  const bool is_wide = word > 0xffff;
  const auto bytes = std::bit_cast<std::array<uint8_t, 4>>(is_wide ? std::rotl(word, 16) : word);
  return llvm.decode(std::span(bytes).first(is_wide ? 4 : 2), instruction);
}

} // namespace

LlvmTarget Thumb::llvm_target() {
  return {"thumbv8a", "+neon,+fp-armv8,+crypto,+crc",
          [](std::string_view name) { return architecture().register_named(name); }};
}

arm::Word Thumb::fetch(std::span<const uint8_t> code) {
  const auto half = [&](size_t at) { return at + 1 < code.size() ? code[at] | (uint32_t{code[at + 1]} << 8) : 0; };
  arm::Word word{half(0), 2};
  if (word.bits >= 0xe800) {
    word = {(word.bits << 16) | half(2), 4};
  }
  if (it_state_ != 0) {
    word.predicate = 0x10 | (it_state_ >> 4);
    it_state_ = (it_state_ & 7) == 0 ? 0 : static_cast<uint8_t>((it_state_ & 0xe0) | ((it_state_ << 1) & 0x1f));
  } else if (is_it(word.bits)) {
    it_state_ = static_cast<uint8_t>(word.bits);
  }
  return word;
}

arm::Relative Thumb::relative(arm::Word fetched, Rva rva) {
  const uint32_t word = fetched.bits;
  const Rva next = rva + 4;
  const Rva aligned{raw(next) & ~3U};
  if (is_narrow_b_cond(word)) {
    return {TargetUse::code, next + (signed_bits(word, 0, 8) * 2), 0xff};
  }
  if (is_narrow_b(word)) {
    return {TargetUse::code, next + (signed_bits(word, 0, 11) * 2), 0x7ff};
  }
  if (is_cbz(word)) {
    return {TargetUse::code, next + ((bits(word, 9, 1) << 6) | (bits(word, 3, 5) << 1)), 0x2f8};
  }
  if (is_wide_b_cond(word)) {
    const uint32_t high = (signed_bits(word, 26, 1) << 2) | (bits(word, 11, 1) << 1) | bits(word, 13, 1);
    return {TargetUse::code, next + ((high << 18) | (bits(word, 16, 6) << 12) | (bits(word, 0, 11) << 1)), 0x043f2fff};
  }
  if (is_wide_b_or_bl(word)) {
    // The two bits below the sign are stored as whether they equal it.
    const uint32_t high = signed_bits(word, 26, 1) ^ (bits(~word, 13, 1) << 1) ^ bits(~word, 11, 1);
    return {TargetUse::code, next + ((high << 22) | (bits(word, 16, 10) << 12) | (bits(word, 0, 11) << 1)), 0x07ff2fff};
  }
  if (is_narrow_literal_load(word) || is_narrow_adr(word)) {
    return {is_narrow_adr(word) ? TargetUse::address : TargetUse::memory, aligned + (bits(word, 0, 8) * 4)};
  }
  if (is_wide_literal_load(word)) {
    return {TargetUse::memory, aligned + directed(word, 23, bits(word, 0, 12))};
  }
  if (is_vldr_or_vstr(word) && any_register(word, 16) == pc) {
    return {TargetUse::memory, aligned + directed(word, 23, bits(word, 0, 8) * 4)};
  }
  if (is_wide_adr(word)) {
    return {TargetUse::address, aligned + directed(~word, 23, twelve_bit_immediate(word))};
  }
  return {};
}

/// Forms are decoded out of order, so LLVM is shown a block of one instruction, and is never left inside a block.
bool Thumb::decode(LlvmDecoder& llvm, arm::Word word, LlvmInstruction& instruction) {
  constexpr uint32_t it_of_one = 0xbf08;
  constexpr uint32_t nop = 0xbf00;
  constexpr int longest_block = 4;
  if (word.predicate != 0 && is_it(word.bits)) {
    return false;
  }
  if (word.predicate != 0) {
    decode_halves(llvm, it_of_one | (bits(word.predicate, 0, 4) << 4), instruction);
  }
  const bool is_decoded = decode_halves(llvm, word.bits, instruction);
  LlvmInstruction unused;
  for (int count = 0; count < longest_block && (word.predicate != 0 || is_it(word.bits)); ++count) {
    decode_halves(llvm, nop, unused);
  }
  return is_decoded;
}

std::optional<uint8_t> Thumb::insertion_shift(arm::Word word) {
  InstructionForm form;
  return classify(word, form).kind == Effect::Kind::set_high ? std::optional<uint8_t>(16) : std::nullopt;
}

Effect Thumb::classify(arm::Word word, InstructionForm& form) {
  // LLVM does not list the stack pointer of the narrow push and pop.
  if (matches_narrow(word.bits, 0xf600, 0xb400)) {
    form.reads |= set_of(sp);
    form.writes |= set_of(sp);
  }
  form.flow = flow_of(word.bits, form.writes);
  Effect effect = effect_of(word.bits, form);
  if (word.predicate != 0) {
    form.flow = form.flow == Flow::jump || form.flow == Flow::stop ? Flow::branch : form.flow;
    effect.result = Register::none;
  }
  return effect;
}

} // namespace r2rscope::arm32
