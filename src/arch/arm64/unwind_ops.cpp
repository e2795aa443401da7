#include "arch/arm64/unwind_ops.h"

#include "arch/arm64/arm64.h"

#include <array>

namespace r2rscope::arm64 {
namespace {

using Ending = arm::OpFormat::Ending;

/// In the order of UnwindOp.
constexpr auto op_formats = std::to_array<arm::OpFormat>({
    {"alloc_s", 1, 0x00, 0, 5, 16},
    {"save_r19r20_x", 1, 0x20, 0, 5, 8},
    {"save_fplr", 1, 0x40, 0, 6, 8},
    {"save_fplr_x", 1, 0x80, 0, 6, 8, 1},
    {"alloc_m", 2, 0xc000, 0, 11, 16},
    {"save_regp", 2, 0xc800, 4, 6, 8},
    {"save_regp_x", 2, 0xcc00, 4, 6, 8, 1},
    {"save_reg", 2, 0xd000, 4, 6, 8},
    {"save_reg_x", 2, 0xd400, 4, 5, 8, 1},
    {"save_lrpair", 2, 0xd600, 3, 6, 8},
    {"save_fregp", 2, 0xd800, 3, 6, 8},
    {"save_fregp_x", 2, 0xda00, 3, 6, 8, 1},
    {"save_freg", 2, 0xdc00, 3, 6, 8},
    {"save_freg_x", 2, 0xde00, 3, 5, 8, 1},
    {"alloc_l", 4, 0xe0000000, 0, 24, 16},
    {"set_fp", 1, 0xe1},
    {"add_fp", 2, 0xe200, 0, 8, 8},
    {"nop", 1, 0xe3},
    {.name = "end", .opcode = 0xe4, .ending = Ending::last},
    {.name = "end_c", .opcode = 0xe5, .instruction_size = 0, .ending = Ending::inherit},
    {"save_next", 1, 0xe6},
    {"pac_sign_lr", 1, 0xfc},
});

void explain(const arm::Operation& operation, const UnwindCode* earlier, UnwindCode& code) {
  constexpr RegisterSet one_integer = RegisterSet{1} << 19;
  constexpr RegisterSet one_float = RegisterSet{1} << (first_vector + 8);
  constexpr RegisterSet integer_pair = one_integer * 3;
  constexpr RegisterSet float_pair = one_float * 3;
  const auto save = [&](RegisterSet first) {
    code.registers = first << operation.registers;
    code.stack_offset = operation.value;
  };
  const auto push = [&](RegisterSet first) {
    code.registers = first << operation.registers;
    code.bytes = operation.value;
    code.stack_offset = 0;
  };
  using enum UnwindOp;
  switch (UnwindOp{operation.op}) {
  case alloc_s:
  case alloc_m:
  case alloc_l: code.bytes = operation.value; break;
  case save_fplr: save(set_of(fp) | set_of(lr)); break;
  case save_fplr_x: push(set_of(fp) | set_of(lr)); break;
  case save_regp: save(integer_pair); break;
  case save_r19r20_x:
  case save_regp_x: push(integer_pair); break;
  case save_reg: save(one_integer); break;
  case save_reg_x: push(one_integer); break;
  case save_fregp: save(float_pair); break;
  case save_fregp_x: push(float_pair); break;
  case save_freg: save(one_float); break;
  case save_freg_x: push(one_float); break;
  case save_lrpair:
    code.registers = (one_integer << (2 * operation.registers)) | set_of(lr);
    code.stack_offset = operation.value;
    break;
  case set_fp:
  case add_fp: save(set_of(fp)); break;
  case save_next:
    if (earlier != nullptr && earlier->stack_offset) {
      // Microsoft's document has d8 and d9 follow x27 and x28, but the JIT and the runtime go on to x29 and x30.
      code.registers = earlier->registers << 2;
      code.stack_offset = *earlier->stack_offset + 16;
    }
    break;
  default: break;
  }
}

} // namespace

const arm::XdataFormat& xdata_format() {
  static constexpr arm::XdataFormat format{.code_unit = 4, .ops = op_formats, .explain = explain};
  return format;
}

} // namespace r2rscope::arm64
