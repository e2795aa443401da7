#include "arch/wasm/wasm.h"

#include "arch/packed_gc_architecture.h"
#include "arch/wasm/wasm_disassembler.h"
#include "base/readers.h"
#include "base/writers.h"

namespace r2rscope::wasm {
namespace {

/// It has locals in place of registers. The stack that the collector scans is in linear memory.
constexpr auto wasm_register_names = std::to_array<std::string_view>({"sp", "?", "fp"});

constexpr GcEncoding wasm_gc_encoding{.slot_unit = 1,
                                      .stack_pointer = make_register(0),
                                      .frame_register = make_register,
                                      .has_outgoing_area = false,
                                      .code_length_base = 6,
                                      .prolog_size_base = 4,
                                      .edit_and_continue_base = 3,
                                      .safepoint_count_base = 4,
                                      .register_count_base = 3,
                                      .stack_count_base = 5,
                                      .untracked_count_base = 5};

/// The size of the frame, and half the count of the function's virtual addresses.
using WasmUnwind = std::array<uint64_t, 2>;

WasmUnwind read_wasm_unwind(ByteReader& reader) { return {reader.leb128(), reader.leb128()}; }

class Wasm32 final : public PackedGcArchitecture {
public:
  Wasm32()
      : PackedGcArchitecture({.name = "wasm32",
                              .pointer_size = 4,
                              .has_intel_syntax = false,
                              .has_virtual_addresses = true,
                              .stack_pointer = make_register(0),
                              .register_names = wasm_register_names},
                             wasm_gc_encoding) {}

  Register debug_register(uint32_t /*number*/, RegisterRole role, const Target& /*target*/) const override {
    return role == RegisterRole::base ? make_register(2) : Register::none;
  }

  std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                  const DisassemblerOptions& options) const override {
    return make_wasm_disassembler(addresses, options);
  }

  FunctionEntry read_function(Bytes entry, const AddressMap& /*addresses*/, const Target& /*target*/) const override {
    return {{entry.read<Rva>(0), 0}, entry.read<Rva>(sizeof(Rva))};
  }

  Unwind decode_unwind(Bytes record, const Target& /*target*/) const override {
    static constexpr Key frame_key{"frame_size", "FrameSize"};
    static constexpr Key count_key{"virtual_ips", "VirtualIPCount"};
    ByteReader reader(record);
    const auto [frame_size, half_count] = read_wasm_unwind(reader);
    return {.header = {Property::number(frame_key, static_cast<int64_t>(frame_size), "frame"),
                       Property::number(count_key, static_cast<int64_t>(2 * half_count))},
            .size = static_cast<uint32_t>(reader.position())};
  }

  RoundTrip round_trip_unwind(Bytes record, const Target& /*target*/) const override {
    const auto decode = [](Bytes stored) {
      ByteReader reader(stored);
      return read_wasm_unwind(reader);
    };
    return round_trip(record, decode, [](const WasmUnwind& numbers) {
      ByteWriter out;
      out.leb128(numbers[0]);
      out.leb128(numbers[1]);
      return out.take();
    });
  }

  FrameStep frame_step(Bytes /*instruction*/, PendingSizes& /*pending*/) const override { fail_native(); }

  const NativeAbi& native_abi() const override { fail_native(); }

private:
  [[noreturn]] static void fail_native() {
    fail(Problem::unsupported, "is for WebAssembly, which has no native frames for perf or a debugger to read");
  }
};

} // namespace

Target target() {
  static const Wasm32 architecture;
  // The image does not say whether it is for a browser or for WASI.
  static constexpr OperatingSystem system{"browser", UINT16_MAX};
  return {&architecture, &system};
}

} // namespace r2rscope::wasm
