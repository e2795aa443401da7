#include "arch/zydis/prolog.h"

#include "arch/x64/x64.h"
#include "base/readers.h"

#include <utility>

namespace r2rscope {
namespace {

constexpr unsigned sp_number = 4;

/// An instruction with a ModRM byte, after its prefixes and opcode.
struct ModRm {
  unsigned reg = 0;
  /// The other operand, if it is a register.
  std::optional<unsigned> other;
  /// The other operand, if it is the stack pointer plus a constant.
  std::optional<int32_t> stack_offset;
  /// The other operand, if it is another register plus a constant of 32 bits.
  std::optional<std::pair<unsigned, uint32_t>> far_address;

  static ModRm read(ByteReader& reader, unsigned rex) {
    const unsigned byte = reader.byte();
    const unsigned mode = byte >> 6;
    const unsigned base = (byte & 7) | ((rex & 1) << 3);
    ModRm operands{((byte >> 3) & 7) | ((rex & 4) << 1)};
    if (mode == 3) {
      operands.other = base;
    } else if (base == sp_number && reader.byte() == 0x24 && (rex & 2) == 0) {
      operands.stack_offset = mode == 1 ? reader.read<int8_t>() : 0;
      operands.stack_offset = mode == 2 ? reader.read<int32_t>() : operands.stack_offset;
    } else if (mode == 2 && (base & 7) != sp_number) {
      operands.far_address = {base, reader.read<uint32_t>()};
    }
    return operands;
  }
};

uint32_t negated(int32_t value) { return 0 - static_cast<uint32_t>(value); }

/// `movaps` or `movups` to the stack. The reader is at the opcode's last byte.
FrameStep vector_store(ByteReader& reader, unsigned rex) {
  if (const uint8_t opcode = reader.byte(); opcode != 0x29 && opcode != 0x11) {
    return {};
  }
  const ModRm operands = ModRm::read(reader, rex);
  return operands.stack_offset
             ? FrameStep{set_of(make_register(x64::first_xmm + operands.reg)), 0, *operands.stack_offset}
             : FrameStep{};
}

FrameStep address_step(unsigned destination, int32_t offset, PendingSizes& pending) {
  if (destination == sp_number) {
    return {.bytes = negated(offset)};
  }
  pending.at(destination) = negated(offset);
  return {.registers = set_of(make_register(destination)), .stack_offset = offset, .points_register = true};
}

FrameStep word_step(uint8_t opcode, ByteReader& reader, unsigned rex, PendingSizes& pending) {
  constexpr unsigned add = 0;
  constexpr unsigned subtract = 5;
  if (opcode != 0x81 && opcode != 0x83 && opcode != 0x89 && opcode != 0x8b && opcode != 0x8d) {
    return {};
  }
  const ModRm operands = ModRm::read(reader, rex);
  if (opcode == 0x81 || opcode == 0x83) {
    if (operands.other != sp_number || (operands.reg != add && operands.reg != subtract)) {
      return {};
    }
    const int32_t amount = opcode == 0x83 ? reader.read<int8_t>() : reader.read<int32_t>();
    return {.bytes = operands.reg == add ? negated(amount) : static_cast<uint32_t>(amount)};
  }
  if (operands.stack_offset && opcode == 0x8d) {
    return address_step(operands.reg, *operands.stack_offset, pending);
  }
  if (operands.far_address && opcode == 0x8d && operands.reg == sp_number) {
    return {.ends_probe = pending.at(operands.far_address->first) == operands.far_address->second};
  }
  if (operands.stack_offset && opcode == 0x89) {
    return {set_of(make_register(operands.reg)), 0, *operands.stack_offset};
  }
  if (!operands.other) {
    return {};
  }
  const auto [destination, source] =
      opcode == 0x8b ? std::pair(operands.reg, *operands.other) : std::pair(*operands.other, operands.reg);
  if (source == sp_number) {
    return address_step(destination, 0, pending);
  }
  return {.bytes = destination == sp_number ? pending.at(source) : 0};
}

} // namespace

FrameStep intel_frame_step(Bytes instruction, uint8_t word_size, PendingSizes& pending) {
  const bool is_wide = word_size == 8;
  ByteReader reader(instruction);
  const unsigned rex = is_wide && (reader.peek() & 0xf0) == 0x40 ? reader.byte() : 0;
  const uint8_t opcode = reader.byte();
  if ((opcode & 0xf8) == 0x50) {
    const unsigned number = (opcode & 7U) | ((rex & 1) << 3);
    // The first three registers are scratch on every system.
    return {.registers = set_of(make_register(number)), .bytes = word_size, .pushes_scratch = number < 3};
  }
  if (is_wide && opcode == 0x0f) {
    return vector_store(reader, rex);
  }
  if (is_wide && (opcode == 0xc4 || opcode == 0xc5)) {
    // A VEX prefix holds the bits of REX inverted.
    const unsigned inverted = ~unsigned{reader.take(opcode == 0xc4 ? 2 : 1).read<uint8_t>(0)} >> 5;
    return vector_store(reader, inverted & (opcode == 0xc4 ? 7 : 4));
  }
  return is_wide && (rex & 8) == 0 ? FrameStep{} : word_step(opcode, reader, rex, pending);
}

} // namespace r2rscope
