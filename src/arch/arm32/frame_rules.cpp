// Numbers are those of Arm's ELF and DWARF supplements for the 32-bit architecture.

#include "arch/arm/arm_abi.h"
#include "arch/arm32/arm32.h"

#include <bit>

namespace r2rscope::arm32 {
namespace {

/// Version 5 of the EABI, with floating-point arguments in registers.
constexpr uint32_t elf_flags = 0x05000400;

class Arm32Abi final : public arm::ArmAbi {
public:
  Arm32Abi()
      : ArmAbi({.elf = {.number = 40,
                        .flags = elf_flags,
                        .has_addends = false,
                        .absolute32 = 2,
                        .relative32 = 3,
                        .code_mapping_symbol = "$t"},
                .perf_map_token = 1,
                .return_address = raw(lr),
                .factors = {2, -4}}) {}

  uint32_t dwarf_register(Register reg) const override {
    if (raw(reg) >= first_double) {
      return raw(reg) - first_double + 256;
    }
    return raw(reg) < first_single ? raw(reg) : raw(reg) - first_single + 64;
  }

  void step_thunk(Bytes instruction, FrameBuilder& frame) const override {
    const auto first = instruction.read<uint16_t>(0);
    const auto second = instruction.element<uint16_t>(instruction.count<uint16_t>() - 1);
    RegisterSet pushed = 0;
    if ((first & 0xff00U) == 0xb400) { // push
      pushed = first & 0xffU;
    } else if (first == 0xf84d && (second & 0xfffU) == 0xd04) { // str.w rN, [sp, #-4]!
      pushed = set_of(make_register(second >> 12U));
    }
    frame.set_depth(frame.depth() + (int64_t{4} * std::popcount(pushed)));
    // After that, r4 is scratch.
    if (constexpr Register r4{4}; pushed == set_of(r4) && frame.saved_registers() == 0) {
      frame.saved(r4, frame.depth());
    }
  }

  /// The offset counts from r11, whose place the unwind codes do not give.
  std::optional<int64_t> entry_argument(int32_t /*stored*/, const BodyFrame& /*frame*/) const override {
    return std::nullopt;
  }

private:
  /// The `bx` of a tail call has no code, so it follows an epilog that has not returned.
  uint32_t end_of(const Epilog& epilog, Bytes code) const override {
    const uint32_t end = epilog.start + epilog.size;
    if (!code.contains(end, 2) || (code.read<uint16_t>(end) & 0xff87U) != 0x4700) {
      return end;
    }
    const auto last = code.read<uint16_t>(end - 2);
    const bool is_wide_pop = epilog.size >= 4 && code.read<uint16_t>(end - 4) == 0xe8bd;
    const bool pops_pc = is_wide_pop ? (last & 0x8000U) != 0 : (last & 0xff00U) == 0xbd00;
    return pops_pc || epilog.codes.back().op.starts_with("end") ? end : end + 2;
  }

  /// Pushing r0 to r3 only puts arguments in memory, or makes room.
  bool is_kept_for_caller(Register reg) const override { return raw(reg) >= 4; }
  uint32_t saved_size(Register reg) const override { return raw(reg) >= first_double ? 8 : 4; }
};

} // namespace

const NativeAbi& native_abi() {
  static const Arm32Abi instance;
  return instance;
}

} // namespace r2rscope::arm32
