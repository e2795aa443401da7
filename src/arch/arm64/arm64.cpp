#include "arch/arm64/arm64.h"

#include "arch/address_filter.h"
#include "arch/arm/arm_abi.h"
#include "arch/arm/arm_architecture.h"
#include "arch/arm/arm_disassembler.h"
#include "arch/arm64/a64.h"
#include "arch/arm64/prolog.h"
#include "arch/arm64/unwind_ops.h"

#include <array>

namespace r2rscope::arm64 {
namespace {

constexpr auto register_names = std::to_array<std::string_view>({
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
    "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
    "v0",  "v1",  "v2",  "v3",  "v4",  "v5",  "v6",  "v7",  "v8",  "v9",  "v10", "v11", "v12", "v13", "v14", "v15",
    "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
});

class Arm64 final : public arm::ArmArchitecture {
public:
  Arm64()
      : ArmArchitecture({.name = "arm64",
                         .coff_machine = 0xaa64,
                         .locates_stack_arguments = false,
                         .has_intel_syntax = false,
                         .stack_pointer = sp,
                         .register_names = register_names},
                        {.code_unit = 4,
                         .stack_pointer = sp,
                         .frame_register = [](uint32_t stored) { return make_register(stored ^ raw(fp)); },
                         .flags_tail_calls = true,
                         .has_fixed_frame_size = true,
                         .frame_register_base = 2,
                         .safepoint_count_base = 3,
                         .register_count_base = 3},
                        xdata_format()) {}

  Register debug_register(uint32_t number, RegisterRole role, const Target& target) const override {
    const bool is_stable = target.features.debug.arm64_registers == RegisterNumbering::stable;
    if (number < first_vector) {
      return make_register(number);
    }
    if (role == RegisterRole::base) {
      return number == (is_stable ? 66U : 34U) ? Register::ambient_sp : Register::none;
    }
    // The stable numbering has the program counter before the vectors.
    const uint32_t vector = number - first_vector - (is_stable ? 1 : 0);
    return vector < 32 ? make_register(first_vector + vector) : Register::none;
  }

  const NativeAbi& native_abi() const override { return arm64::native_abi(); }

  FrameStep frame_step(Bytes instruction, PendingSizes& pending) const override {
    return read_frame_step(instruction, pending);
  }

  bool may_refer_to(const CodeRange& code, const AddressMap& /*addresses*/,
                    const AddressFilter& filter) const override {
    for (uint32_t offset = 0; offset < code.bytes.size(); offset += 4) {
      const arm::Word word = A64::fetch(code.bytes.span().subspan(offset));
      const arm::Relative relative = A64::relative(word, code.rva + offset);
      if (relative.use != TargetUse::none
              ? filter.may_hold(raw(relative.target)) != 0
              : A64::is_adr_or_adrp(word.bits) && filter.may_hold_any({relative.target, 0x1000})) {
        return true;
      }
    }
    return false;
  }

  std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                  const DisassemblerOptions& options) const override {
    return std::make_unique<arm::ArmDisassembler<A64>>(addresses, options);
  }
};

} // namespace

const Architecture& architecture() {
  static const Arm64 instance;
  return instance;
}

} // namespace r2rscope::arm64
