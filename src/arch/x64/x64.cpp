#include "arch/x64/x64.h"

#include "arch/address_filter.h"
#include "arch/packed_gc_architecture.h"
#include "arch/x64/frame_rules.h"
#include "arch/x64/unwind_info.h"
#include "arch/zydis/prolog.h"
#include "arch/zydis/zydis_disassembler.h"

#include <array>

namespace r2rscope::x64 {
namespace {

constexpr auto register_names = std::to_array<std::string_view>({
    "rax",   "rcx",   "rdx",   "rbx",   "rsp",   "rbp",   "rsi",   "rdi",   "r8",    "r9",    "r10",   "r11",   "r12",
    "r13",   "r14",   "r15",   "r16",   "r17",   "r18",   "r19",   "r20",   "r21",   "r22",   "r23",   "r24",   "r25",
    "r26",   "r27",   "r28",   "r29",   "r30",   "r31",   "xmm0",  "xmm1",  "xmm2",  "xmm3",  "xmm4",  "xmm5",  "xmm6",
    "xmm7",  "xmm8",  "xmm9",  "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "xmm16", "xmm17", "xmm18", "xmm19",
    "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
});

constexpr Register rsp{4};
constexpr Register rbp{5};
constexpr uint32_t classic_registers = 16;
constexpr uint32_t xmm_count = 32;

class X64 final : public PackedGcArchitecture {
public:
  X64()
      : PackedGcArchitecture({.name = "x64",
                              .coff_machine = 0x8664,
                              .function_entry_size = 12,
                              .return_address_size = 8,
                              .stack_pointer = rsp,
                              .register_names = register_names},
                             {.stack_pointer = rsp,
                              .frame_register = [](uint32_t stored) { return make_register(stored ^ raw(rbp)); }}) {}

  Register debug_register(uint32_t number, RegisterRole role, const Target& target) const override {
    const RegisterNumbering numbering = target.features.debug.x64_registers;
    if (number < classic_registers) {
      return make_register(number);
    }
    if (role == RegisterRole::base) {
      return number == (numbering == RegisterNumbering::stable ? 33U : 17U) ? Register::ambient_sp : Register::none;
    }
    // The JIT's own numbers have room for APX's sixteen further integer registers.
    if (numbering == RegisterNumbering::jit_with_apx) {
      return make_register(number);
    }
    const uint32_t xmm = number - classic_registers;
    return xmm < xmm_count ? make_register(first_xmm + xmm) : Register::none;
  }

  FunctionEntry read_function(Bytes entry, const AddressMap& /*addresses*/, const Target& /*target*/) const override {
    const auto stored = entry.read<RuntimeFunction>(0);
    if (stored.end < stored.begin) {
      entry.fail(0, "has a function that ends before it begins");
    }
    return {{stored.begin, stored.end - stored.begin}, stored.unwind};
  }

  Unwind decode_unwind(Bytes record, const Target& /*target*/) const override {
    return describe(decode_unwind_info(record));
  }

  UnwindExtent measure_unwind(Bytes record, const Target& /*target*/) const override {
    return measure_unwind_info(record);
  }

  const NativeAbi& native_abi() const override { return x64::native_abi(); }

  RoundTrip round_trip_unwind(Bytes record, const Target& /*target*/) const override {
    return round_trip(record, decode_unwind_info, encode_unwind_info);
  }

  FrameStep frame_step(Bytes instruction, PendingSizes& pending) const override {
    return intel_frame_step(instruction, traits().pointer_size, pending);
  }

  bool may_refer_to(const CodeRange& code, const AddressMap& /*addresses*/,
                    const AddressFilter& filter) const override {
    return holds_address(code.bytes, raw(code.rva) + 4, 1, filter);
  }

  std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                  const DisassemblerOptions& options) const override {
    return make_zydis_disassembler(ZydisMode::x64, addresses, options);
  }
};

} // namespace

const Architecture& architecture() {
  static const X64 instance;
  return instance;
}

} // namespace r2rscope::x64
