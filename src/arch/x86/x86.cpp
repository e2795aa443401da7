#include "arch/x86/x86.h"

#include "arch/address_filter.h"
#include "arch/x86/frame_rules.h"
#include "arch/x86/gc_liveness.h"
#include "arch/x86/gc_tables.h"
#include "arch/zydis/prolog.h"
#include "arch/zydis/zydis_disassembler.h"
#include "base/writers.h"

#include <array>
#include <bit>

namespace r2rscope::x86 {
namespace {

constexpr auto register_names = std::to_array<std::string_view>({
    "eax",
    "ecx",
    "edx",
    "ebx",
    "esp",
    "ebp",
    "esi",
    "edi", //
    "xmm0",
    "xmm1",
    "xmm2",
    "xmm3",
    "xmm4",
    "xmm5",
    "xmm6",
    "xmm7",
});

bool has_funclets(const Target& target) { return !target.os->is_windows() || target.features.windows_x86_funclets; }

/// An unwind record is only its function's length.
uint32_t decode_unwind_record(Bytes record) { return record.read<uint32_t>(0); }

std::vector<uint8_t> encode_unwind_record(uint32_t length) {
  ByteWriter record;
  record.write(length);
  return record.take();
}

class X86 final : public CompleteArchitecture {
public:
  X86()
      : CompleteArchitecture({.name = "x86",
                              .coff_machine = 0x14c,
                              .pointer_size = word_size,
                              .return_address_size = word_size,
                              .debug_stack_offset_unit = word_size,
                              .pushes_arguments = true,
                              .has_absolute_addresses = true,
                              .stack_pointer = esp,
                              .register_names = register_names}) {}

  Register debug_register(uint32_t number, RegisterRole role, const Target& /*target*/) const override {
    if (role == RegisterRole::base && number >= first_xmm) {
      return number == 9 ? Register::ambient_sp : Register::none;
    }
    if (role == RegisterRole::float_value && number < first_xmm) {
      return make_register(first_xmm + number); // .NET 11 counts these from zero.
    }
    return number < register_names.size() ? make_register(number) : Register::none;
  }

  /// The entry has no end. That comes from the unwind record or, where there is none, from the GC info in its place.
  FunctionEntry read_function(Bytes entry, const AddressMap& addresses, const Target& target) const override {
    const auto unwind = entry.element<Rva>(1);
    const uint32_t size = has_funclets(target) ? decode_unwind_record(addresses.at(unwind, "unwind info"))
                                               : x86::gc_code_length(addresses.at(unwind, "GC info"));
    return {{entry.element<Rva>(0), size}, unwind};
  }

  Unwind decode_unwind(Bytes record, const Target& target) const override {
    static constexpr Key length_key{"function_length", "FunctionLength"};
    if (!has_funclets(target)) {
      return {};
    }
    return {.header = {Property::number(length_key, decode_unwind_record(record), "function length")},
            .size = sizeof(uint32_t)};
  }

  void decode_gc(Bytes blob, const Target& target, GcInfo& info) const override {
    thread_local GcTables tables;
    const size_t size = decode_gc_tables(blob, target.features.gc, tables);
    trace_liveness(tables, has_funclets(target), blob, info);
    describe_gc_header(tables, has_funclets(target), target.features.gc, info.header);
    info.size = size;
  }

  uint32_t gc_code_length(Bytes blob, const Target& /*target*/) const override { return x86::gc_code_length(blob); }

  const NativeAbi& native_abi() const override { return x86::native_abi(); }

  RoundTrip round_trip_unwind(Bytes record, const Target& /*target*/) const override {
    return round_trip(record, decode_unwind_record, encode_unwind_record);
  }

  RoundTrip round_trip_gc(Bytes blob, const Target& target) const override {
    const auto decode = [&](Bytes bytes) {
      GcTables tables;
      decode_gc_tables(bytes, target.features.gc, tables);
      return tables;
    };
    return round_trip(blob, decode,
                      [&](const GcTables& tables) { return encode_gc_tables(tables, target.features.gc); });
  }

  FrameStep frame_step(Bytes instruction, PendingSizes& pending) const override {
    return intel_frame_step(instruction, word_size, pending);
  }

  std::optional<DeclaredFrame> declared_frame(Bytes gc_blob, const Target& target) const override {
    thread_local GcTables tables;
    decode_gc_tables(gc_blob, target.features.gc, tables);
    const GcHeader& header = tables.header;
    const auto saved_if = [&](uint32_t flags, Register reg) { return header.has(flags) ? set_of(reg) : 0; };
    const RegisterSet saved = saved_if(GcHeader::saves_edi, edi) | saved_if(GcHeader::saves_esi, esi) |
                              saved_if(GcHeader::saves_ebx, ebx) | saved_if(GcHeader::saves_ebp, ebp);
    return DeclaredFrame{
        header.prolog_size, saved, (header.frame_words + static_cast<uint32_t>(std::popcount(saved))) * word_size,
        header.has(GcHeader::vararg) ? std::nullopt : std::optional(header.argument_words * word_size)};
  }

  bool may_refer_to(const CodeRange& code, const AddressMap& addresses, const AddressFilter& filter) const override {
    return holds_address(code.bytes, raw(code.rva) + 4, 1, filter) ||
           holds_address(code.bytes, 0 - static_cast<uint32_t>(addresses.preferred_base()), 0, filter);
  }

  std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                  const DisassemblerOptions& options) const override {
    return make_zydis_disassembler(ZydisMode::x86, addresses, options);
  }
};

} // namespace

const Architecture& architecture() {
  static const X86 instance;
  return instance;
}

} // namespace r2rscope::x86
