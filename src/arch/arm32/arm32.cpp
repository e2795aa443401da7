#include "arch/arm32/arm32.h"

#include "arch/arm/arm_abi.h"
#include "arch/arm/arm_architecture.h"
#include "arch/arm/arm_disassembler.h"
#include "arch/arm32/prolog.h"
#include "arch/arm32/thumb.h"
#include "arch/arm32/unwind_ops.h"

#include <array>

namespace r2rscope::arm32 {
namespace {

constexpr auto register_names = std::to_array<std::string_view>({
    "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10", "r11", "r12", "sp",  "lr",  "pc",
    "s0",  "s1",  "s2",  "s3",  "s4",  "s5",  "s6",  "s7",  "s8",  "s9",  "s10", "s11", "s12", "s13", "s14", "s15",
    "s16", "s17", "s18", "s19", "s20", "s21", "s22", "s23", "s24", "s25", "s26", "s27", "s28", "s29", "s30", "s31",
    "d0",  "d1",  "d2",  "d3",  "d4",  "d5",  "d6",  "d7",  "d8",  "d9",  "d10", "d11", "d12", "d13", "d14", "d15",
});

class Arm32 final : public arm::ArmArchitecture {
public:
  Arm32()
      : ArmArchitecture({.name = "arm32",
                         .coff_machine = 0x01c4,
                         .pointer_size = 4,
                         .code_address_bits = 1,
                         .locates_stack_arguments = false,
                         .has_intel_syntax = false,
                         .stack_pointer = sp,
                         .register_names = register_names},
                        {.code_unit = 2,
                         .slot_unit = 4,
                         .stack_pointer = sp,
                         .frame_register = [](uint32_t stored) { return make_register((stored ^ 7) + 4); },
                         .flags_tail_calls = true,
                         .fat_return_kind_bits = 2,
                         .code_length_base = 7,
                         .special_slot_base = 5,
                         .frame_register_base = 1,
                         .edit_and_continue_base = 3,
                         .safepoint_count_base = 3,
                         .range_count_base = 2,
                         .range_gap_base = 4,
                         .stack_count_base = 3,
                         .untracked_count_base = 3,
                         .register_base = 2,
                         .register_delta_base = 1},
                        xdata_format()) {}

  Register debug_register(uint32_t number, RegisterRole role, const Target& /*target*/) const override {
    if (role == RegisterRole::base && number >= first_single) {
      return number == 17 ? Register::ambient_sp : Register::none;
    }
    return number < first_double ? make_register(number) : Register::none;
  }

  /// The JIT writes no code for the `bx` of a tail call. An epilog that is placed by counting back from the end of its
  /// function then seems to start one instruction late.
  void fit_unwind_to_code(Bytes code, Unwind& unwind) const override {
    constexpr uint32_t bx_size = 2;
    if (unwind.epilogs.empty()) {
      return;
    }
    Epilog& last = unwind.epilogs.back();
    if (last.start < bx_size || last.start + last.size != code.size() || last.codes.back().op.starts_with("end") ||
        (code.read<uint16_t>(code.size() - bx_size) & 0xff87) != 0x4700) {
      return;
    }
    last.start -= bx_size;
    for (UnwindCode& each : last.codes) {
      each.offset -= bx_size;
    }
  }

  const NativeAbi& native_abi() const override { return arm32::native_abi(); }

  FrameStep frame_step(Bytes instruction, PendingSizes& pending) const override {
    return read_frame_step(instruction, pending);
  }

  std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                  const DisassemblerOptions& options) const override {
    return std::make_unique<arm::ArmDisassembler<Thumb>>(addresses, options);
  }
};

} // namespace

const Architecture& architecture() {
  static const Arm32 instance;
  return instance;
}

} // namespace r2rscope::arm32
