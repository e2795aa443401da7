// Encodings are from the Arm Architecture Reference Manual, and as there, a wide instruction has its first halfword on
// top.

#include "arch/arm/bit_field.h"
#include "arch/arm32/arm32.h"
#include "arch/arm32/thumb.h"
#include "arch/operations/readers.h"

#include <bit>

namespace r2rscope {
namespace {

class ThumbOperationReader {
public:
  explicit ThumbOperationReader(uint32_t word) : word_(word) {}

  Operation read() const { return word_ > 0xffff ? wide() : narrow(); }

private:
  bool matches(uint32_t mask, uint32_t pattern) const { return (word_ & mask) == pattern; }
  uint32_t bits(unsigned lowest, unsigned width) const { return arm::bits(word_, lowest, width); }
  int32_t number(unsigned lowest, unsigned width) const { return static_cast<int32_t>(bits(lowest, width)); }
  bool bit(unsigned position) const { return bits(position, 1) != 0; }
  Register low(unsigned lowest) const { return make_register(bits(lowest, 3)); }
  /// Number 15 is the program counter, or stands for no register.
  Register any(unsigned lowest) const {
    return bits(lowest, 4) == 15 ? Register::none : make_register(bits(lowest, 4));
  }

  static Operation compare(Register first, Register second) {
    return {.registers = {first, second}, .kind = Operation::Kind::compare};
  }

  static Operation branch(uint32_t condition) {
    return {.kind = condition == 0 ? Operation::Kind::branch_if_equal : Operation::Kind::branch_if_unequal};
  }

  Operation narrow_access() const {
    if (matches(0xf000, 0x5000)) { // With an index.
      constexpr std::array<uint8_t, 8> sizes{4, 2, 1, 1, 4, 2, 1, 2};
      return memory_move(bits(9, 3) >= 3, {low(3), low(6)}, sizes.at(bits(9, 3)), low(0));
    }
    if (matches(0xf000, 0x9000)) {
      return memory_move(bit(11), {arm32::sp, Register::none, number(0, 8) * 4}, 4, low(8));
    }
    const uint32_t size = std::array{4U, 1U, 2U}.at(bits(12, 4) - 6);
    return memory_move(bit(11), {low(3), Register::none, static_cast<int32_t>(bits(6, 5) * size)}, size, low(0));
  }

  /// add, cmp, mov and bx, which reach every register.
  Operation special() const {
    const Register first = make_register((bits(7, 1) << 3) | bits(0, 3));
    if (any(3) == Register::none) {
      return {};
    }
    switch (bits(8, 2)) {
    case 0: return sum_into(first, {first, any(3)});
    case 1: return compare(first, any(3));
    case 2: return sum_into(first, {any(3)});
    default: return {.registers = {any(3), Register::none}, .kind = Operation::Kind::transfer};
    }
  }

  Operation narrow() const {
    if (bits(12, 4) >= 5 && bits(12, 4) <= 9) {
      return narrow_access();
    }
    if (matches(0xfc00, 0x0000)) { // lsls by less than 16
      return sum_into(low(0), {.index = low(3), .scale = 1U << bits(6, 4)});
    }
    if (matches(0xfe00, 0x1800)) {
      return sum_into(low(0), {low(3), low(6)});
    }
    if (matches(0xfc00, 0x1c00)) {
      return sum_into(low(0), {low(3), Register::none, bit(9) ? -number(6, 3) : number(6, 3)});
    }
    if (matches(0xf800, 0x2000) || matches(0xf800, 0xa800)) { // movs; add to sp
      return sum_into(low(8), bit(15) ? Sum{arm32::sp, Register::none, number(0, 8) * 4} : Sum{.offset = number(0, 8)});
    }
    if (matches(0xf000, 0x3000)) {
      return sum_into(low(8), {low(8), Register::none, bit(11) ? -number(0, 8) : number(0, 8)});
    }
    if (matches(0xffc0, 0x4340)) {
      return product(low(0), Register::none, low(0), low(3));
    }
    if (matches(0xffc0, 0x4280)) {
      return compare(low(0), low(3));
    }
    if (matches(0xff00, 0xbf00) && bits(0, 4) != 0) {
      return {.sum = {.offset = 4 - std::countr_zero(bits(0, 4))}, .kind = Operation::Kind::condition};
    }
    if (matches(0xfe00, 0xd000)) {
      return branch(bits(8, 1));
    }
    return matches(0xfc00, 0x4400) ? special() : Operation{.writes_memory = matches(0xf800, 0xc000)};
  }

  static Operation product(Register result, Register added, Register first, Register second) {
    return {.sum = {added, first}, .registers = {result, second}, .kind = Operation::Kind::product};
  }

  Operation wide_access() const {
    const uint32_t size = 1U << bits(21, 2);
    if (any(16) == Register::none || any(12) == Register::none) {
      return {};
    }
    Operation access = memory_move(bit(20), {any(16), Register::none, number(0, 12)}, size, any(12));
    if (bit(23)) {
      return access;
    }
    if (!bit(11)) {
      access.sum = {any(16), any(0), 0, 1U << bits(4, 2)};
      return access;
    }
    const int32_t offset = bit(9) ? number(0, 8) : -number(0, 8);
    access.sum.offset = bit(10) ? offset : 0;
    access.step = static_cast<int16_t>(bit(8) ? offset : 0);
    return access;
  }

  Operation with_immediate() const {
    const uint32_t twelve = (bits(26, 1) << 11) | (bits(12, 3) << 8) | bits(0, 8);
    if (matches(0xfbf08000, 0xf2400000)) { // movw
      return sum_into(any(8), {.offset = static_cast<int32_t>((bits(16, 4) << 12) | twelve)});
    }
    const bool is_plain = bit(25);
    // Those that repeat a byte are no offsets.
    if (!is_plain && twelve >= 0x100 && twelve < 0x400) {
      return {};
    }
    const auto amount = static_cast<int32_t>(
        is_plain || twelve < 0x100 ? twelve : std::rotr(0x80U | (twelve & 0x7f), static_cast<int>(twelve >> 7)));
    if (amount < 0) {
      return {};
    }
    if (matches(0xfbef8000, 0xf04f0000)) {
      return sum_into(any(8), {.offset = amount});
    }
    const bool adds = matches(0xfbe08000, 0xf1000000) || matches(0xfbf08000, 0xf2000000);
    const bool subtracts = matches(0xfbe08000, 0xf1a00000) || matches(0xfbf08000, 0xf2a00000);
    return (adds || subtracts) && any(16) != Register::none
               ? sum_into(any(8), {any(16), Register::none, adds ? amount : -amount})
               : Operation{};
  }

  Operation wide() const {
    if (matches(0xfe000000, 0xf8000000)) {
      return wide_access();
    }
    if (const Sum address{any(16), Register::none, (bit(23) ? 4 : -4) * number(0, 8)}; any(16) != Register::none) {
      if (matches(0xff200e00, 0xed000a00)) { // vldr, vstr
        return memory_move(bit(20), address, bit(8) ? 8 : 4, Register::none);
      }
      if (matches(0xff600000, 0xe9400000)) { // ldrd, strd
        return memory_move(bit(20), address, 8, any(12), any(8));
      }
    }
    if (matches(0xf8008000, 0xf0000000)) {
      return with_immediate();
    }
    // add, and mov as orr with nothing, each with a shift to the left of less than 16.
    if (matches(0xffe0c030, 0xeb000000) || matches(0xffefc030, 0xea4f0000)) {
      return sum_into(any(8), {any(16), any(0), 0, 1U << ((bits(12, 2) << 2) | bits(6, 2))});
    }
    if (matches(0xfff000f0, 0xfb000000)) { // mul, mla
      return product(any(8), any(12), any(16), any(0));
    }
    if (matches(0xfb80d000, 0xf0008000)) {
      return branch(bits(22, 1));
    }
    return {.writes_memory = matches(0xfe100000, 0xe8000000)};
  }

  uint32_t word_;
};

} // namespace

Operation read_thumb_operation(std::span<const uint8_t> bytes, const InstructionForm& form) {
  Operation operation = ThumbOperationReader(arm32::Thumb().fetch(bytes).bits).read();
  operation.writes = form.writes;
  return operation;
}

} // namespace r2rscope
