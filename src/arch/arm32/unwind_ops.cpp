#include "arch/arm32/unwind_ops.h"

#include "arch/arm/bit_field.h"
#include "arch/arm32/arm32.h"

#include <array>
#include <bit>

namespace r2rscope::arm32 {
namespace {

using Ending = arm::OpFormat::Ending;

/// In the order of UnwindOp.
constexpr auto op_formats = std::to_array<arm::OpFormat>({
    {"alloc_s", 1, 0x00, 0, 7, 4, 0, 2},
    {"save_regs_w", 2, 0x8000, 14},
    {"save_sp", 1, 0xc0, 4, 0, 1, 0, 2},
    {"save_r4_range", 1, 0xd0, 3, 0, 1, 0, 2},
    {"save_r4_range_w", 1, 0xd8, 3},
    {"save_d8_range", 1, 0xe0, 3},
    {"alloc_s_w", 2, 0xe800, 0, 10, 4},
    {"save_regs", 2, 0xec00, 9, 0, 1, 0, 2},
    {"save_lr", 2, 0xef00, 0, 4, 4},
    {"save_fregs", 2, 0xf500, 8},
    {"save_high_fregs", 2, 0xf600, 8},
    {"alloc_m", 3, 0xf70000, 0, 16, 4, 0, 2},
    {"alloc_l", 4, 0xf8000000, 0, 24, 4, 0, 2},
    {"alloc_m_w", 3, 0xf90000, 0, 16, 4},
    {"alloc_l_w", 4, 0xfa000000, 0, 24, 4},
    {.name = "nop", .opcode = 0xfb, .instruction_size = 2},
    {"nop_w", 1, 0xfc},
    {.name = "end_nop", .opcode = 0xfd, .instruction_size = 2, .ending = Ending::last},
    {.name = "end_nop_w", .opcode = 0xfe, .ending = Ending::last},
    {.name = "end", .opcode = 0xff, .instruction_size = 0, .ending = Ending::last},
});

constexpr RegisterSet register_range(uint32_t first, uint32_t last) {
  return first <= last ? (RegisterSet{2} << last) - (RegisterSet{1} << first) : 0;
}

void explain(const arm::Operation& operation, const UnwindCode* /*earlier*/, UnwindCode& code) {
  const auto field = [&](unsigned lowest, unsigned width) { return arm::bits(operation.registers, lowest, width); };
  const auto lr_if = [&](unsigned bit) { return field(bit, 1) != 0 ? set_of(lr) : 0; };
  const auto push = [&](RegisterSet registers, int size) {
    code.registers = registers;
    code.bytes = std::popcount(registers) * size;
    code.stack_offset = 0;
  };
  using enum UnwindOp;
  switch (UnwindOp{operation.op}) {
  case alloc_s:
  case alloc_s_w:
  case alloc_m:
  case alloc_m_w:
  case alloc_l:
  case alloc_l_w: code.bytes = operation.value; break;
  case save_regs: push(field(0, 8) | lr_if(8), 4); break;
  case save_regs_w: push(field(0, 13) | lr_if(13), 4); break;
  case save_r4_range: push(register_range(4, 4 + field(0, 2)) | lr_if(2), 4); break;
  case save_r4_range_w: push(register_range(4, 8 + field(0, 2)) | lr_if(2), 4); break;
  case save_d8_range: push(register_range(8, 8 + field(0, 3)) << first_double, 8); break;
  case save_fregs: push(register_range(field(4, 4), field(0, 4)) << first_double, 8); break;
  case save_high_fregs: code.bytes = std::popcount(register_range(field(4, 4), field(0, 4))) * 8; break;
  case save_lr:
    push(set_of(lr), 4);
    code.bytes = operation.value;
    break;
  case save_sp:
    code.registers = set_of(make_register(operation.registers));
    code.stack_offset = 0;
    break;
  default: break;
  }
}

} // namespace

const arm::XdataFormat& xdata_format() {
  static constexpr arm::XdataFormat format{
      .code_unit = 2, .has_thumb_fields = true, .ops = op_formats, .explain = explain};
  return format;
}

} // namespace r2rscope::arm32
