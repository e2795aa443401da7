// Numbers are those of Arm's ELF and DWARF supplements for the 64-bit architecture.

#include "arch/arm/arm_abi.h"
#include "arch/arm64/arm64.h"

namespace r2rscope::arm64 {
namespace {

class Arm64Abi final : public arm::ArmAbi {
public:
  Arm64Abi()
      : ArmAbi(
            {.elf =
                 {.number = 183, .absolute32 = 258, .absolute64 = 257, .relative32 = 261, .code_mapping_symbol = "$x"},
             .perf_map_token = 2,
             .return_address = raw(lr),
             .factors = {4, -8}}) {}

  uint32_t dwarf_register(Register reg) const override {
    return raw(reg) < first_vector ? raw(reg) : raw(reg) - first_vector + 64;
  }

  /// Thunks pass everything in registers.
  void step_thunk(Bytes /*instruction*/, FrameBuilder& /*frame*/) const override {}

  /// The JIT takes the offset from the body's frame pointer and, as on x86, subtracts one pushed register.
  std::optional<int64_t> entry_argument(int32_t stored, const BodyFrame& frame) const override {
    return frame.frame_pointer_depth ? std::optional(int64_t{stored} + 8 - *frame.frame_pointer_depth) : std::nullopt;
  }

private:
  uint32_t saved_size(Register /*reg*/) const override { return 8; }
};

} // namespace

const NativeAbi& native_abi() {
  static const Arm64Abi instance;
  return instance;
}

} // namespace r2rscope::arm64
