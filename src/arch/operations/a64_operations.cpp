// Encodings are from the Arm Architecture Reference Manual.

#include "arch/arm/bit_field.h"
#include "arch/arm64/a64.h"
#include "arch/operations/readers.h"

namespace r2rscope {
namespace {

class A64OperationReader {
public:
  explicit A64OperationReader(uint32_t word) : word_(word) {}

  Operation read() const {
    if (matches(0xffdffc1f, 0xd61f0000)) { // br, blr
      return {.registers = {value_at(5), Register::none}, .kind = Operation::Kind::transfer};
    }
    if (matches(0xff00001e, 0x54000000)) { // b.eq, b.ne
      return {.kind = bit(0) ? Operation::Kind::branch_if_unequal : Operation::Kind::branch_if_equal};
    }
    return matches(0x0a000000, 0x08000000) ? memory_access() : arithmetic();
  }

private:
  bool matches(uint32_t mask, uint32_t pattern) const { return (word_ & mask) == pattern; }
  uint32_t bits(unsigned lowest, unsigned width) const { return arm::bits(word_, lowest, width); }
  bool bit(unsigned position) const { return bits(position, 1) != 0; }
  int32_t signed_bits(unsigned lowest, unsigned width) const {
    return static_cast<int32_t>(arm::signed_bits(word_, lowest, width));
  }
  /// Number 31 is the stack pointer, or the zero register.
  Register pointer_at(unsigned lowest) const { return make_register(bits(lowest, 5)); }
  Register value_at(unsigned lowest) const { return bits(lowest, 5) == 31 ? Register::none : pointer_at(lowest); }
  bool is_vector() const { return bit(26); }
  Register moved_at(unsigned lowest) const { return is_vector() ? Register::none : value_at(lowest); }

  /// `mode` is 1 to move the base after the access and 3 before it.
  static Operation indexed(Operation access, uint32_t mode) {
    if (mode % 2 == 1) {
      access.step = static_cast<int16_t>(access.sum.offset);
      access.sum.offset = mode == 1 ? 0 : access.sum.offset;
    }
    return access;
  }

  Operation single_access(const Sum& address, uint32_t size) const {
    const bool is_load = is_vector() ? bit(22) : bits(22, 2) != 0;
    if (!is_vector() && size == 8 && bit(23)) {
      return {}; // A prefetch.
    }
    Operation access = memory_move(is_load, address, size, moved_at(0));
    access.is_probe = is_load && !is_vector() && value_at(0) == Register::none;
    return access;
  }

  Operation memory_access() const {
    const Register base = pointer_at(5);
    const uint32_t size = is_vector() && bit(23) ? 16 : 1U << bits(30, 2);
    if (matches(0x3b000000, 0x39000000)) { // With a scaled offset.
      return single_access({base, Register::none, static_cast<int32_t>(bits(10, 12) * size)}, size);
    }
    if (matches(0x3b200000, 0x38000000)) { // With a signed offset.
      return indexed(single_access({base, Register::none, signed_bits(12, 9)}, size), bits(10, 2));
    }
    if (matches(0x3f200c00, 0x19000000)) { // ldapur, stlur
      return single_access({base, Register::none, signed_bits(12, 9)}, size);
    }
    if (matches(0x3b200c00, 0x38200800)) { // With an index.
      return single_access({base, value_at(16), 0, bit(12) ? size : 1}, size);
    }
    if (matches(0x3a000000, 0x28000000)) { // ldp, stp
      const uint32_t half = 4U << (is_vector() ? bits(30, 2) : bits(31, 1));
      const Sum address{base, Register::none, signed_bits(15, 7) * static_cast<int32_t>(half)};
      return indexed(memory_move(bit(22), address, 2 * half, moved_at(0), moved_at(10)), bits(23, 2));
    }
    if (matches(0x3fbf7c00, 0x089f7c00) || matches(0x3ffffc00, 0x38bfc000)) { // ldar, stlr; ldapr
      return memory_move(bit(22) || bit(29), {base}, size, value_at(0));
    }
    if (matches(0x3f200c00, 0x38200000) || matches(0x3f000000, 0x08000000)) { // Atomic and exclusive.
      return {.sum = {base}, .size = static_cast<uint8_t>(size), .writes_memory = true};
    }
    return {.writes_memory = true};
  }

  Operation result_of(const Sum& sum) const { return sum_into(value_at(0), sum, !bit(31)); }

  Operation arithmetic() const {
    if (matches(0x1f800000, 0x11000000)) { // add, sub with an immediate
      const auto amount = static_cast<int32_t>(bits(10, 12) << (bit(22) ? 12 : 0));
      return sum_into(bit(29) ? value_at(0) : pointer_at(0),
                      {pointer_at(5), Register::none, bit(30) ? -amount : amount}, !bit(31));
    }
    if (matches(0xffe0fc1f, 0xeb00001f)) {
      return {.registers = {value_at(5), value_at(16)}, .kind = Operation::Kind::compare};
    }
    if (matches(0x5fe0c000, 0x0b000000)) { // add, with a shift to the left of less than 16
      return result_of({value_at(5), value_at(16), 0, 1U << bits(10, 4)});
    }
    if (matches(0x7fe04000, 0x0b204000)) { // add, with a word or more extended
      return sum_into(pointer_at(0), {pointer_at(5), value_at(16), 0, 1U << bits(10, 3)}, !bit(31));
    }
    if (matches(0x7fe0ffe0, 0x2a0003e0)) { // mov
      return result_of({value_at(16)});
    }
    if (matches(0x7fe00000, 0x52800000)) { // movz, without a shift
      return result_of({.offset = static_cast<int32_t>(bits(5, 16))});
    }
    if (matches(0xfffffc00, 0x93407c00)) { // sxtw
      return sum_into(value_at(0), {value_at(5)}, true);
    }
    if (matches(0x3f800000, 0x13000000) && bits(10, 6) < bits(16, 6)) { // lsl, ubfiz, sbfiz
      const uint32_t shift = (bit(31) ? 64 : 32) - bits(16, 6);
      // A narrow field would cut the number, and not only scale it.
      const bool keeps_number = bits(10, 6) >= 31 || bits(10, 6) + 1 == bits(16, 6);
      return shift < 16 && keeps_number ? sum_into(value_at(0), {.index = value_at(5), .scale = 1U << shift}, true)
                                        : Operation{};
    }
    Operation operation;
    if (matches(0x7fe08000, 0x1b000000) || matches(0xff608000, 0x9b200000)) { // madd; smaddl, umaddl
      operation = result_of({value_at(10), value_at(5)});
      operation.kind = Operation::Kind::product;
      operation.registers[1] = value_at(16);
    } else if (matches(0x7fe00c00, 0x1a800000)) { // csel
      operation = result_of({value_at(5), value_at(16)});
      operation.kind = Operation::Kind::select;
    }
    return operation;
  }

  uint32_t word_;
};

} // namespace

Operation read_a64_operation(std::span<const uint8_t> bytes, const InstructionForm& form) {
  Operation operation = A64OperationReader(arm64::A64::fetch(bytes).bits).read();
  operation.writes = form.writes;
  return operation;
}

} // namespace r2rscope
