#pragma once

// Everything that differs by processor. Code outside this folder asks an Architecture, and never tests which it is.

#include "arch/disassembler.h"
#include "arch/frame.h"
#include "arch/unwind.h"
#include "base/address_map.h"
#include "codec/gc_info.h"
#include "codec/round_trip.h"
#include "format/header.h"
#include "format/version.h"

#include <r2rscope/register.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace r2rscope {

class AddressFilter;
class Architecture;
class NativeAbi;

/// What some code was compiled for, and by which version of the format it is described.
struct Target {
  const Architecture* architecture = nullptr;
  const OperatingSystem* os = nullptr;
  Features features;
  /// In place of `architecture`, the name of one that we know of but do not decode.
  std::string_view undecoded_architecture;
};

struct ArchitectureTraits {
  std::string_view name;
  uint16_t coff_machine = 0;
  uint8_t pointer_size = 8;
  uint8_t function_entry_size = 8;
  /// What a call puts on the stack.
  uint8_t return_address_size = 0;
  /// Set in every stored address of code.
  uint8_t code_address_bits = 0;
  /// Debug info divides stack offsets by this.
  uint8_t debug_stack_offset_unit = 1;
  /// Arguments are pushed and the callee pops them, so the stack pointer moves within a method's body.
  bool pushes_arguments = false;
  /// Debug info says truly where a stack argument is on entry. The Arm JITs store an offset that fits no register.
  bool locates_stack_arguments = true;
  /// Otherwise data is written as GNU's assembler has it, whatever syntax is asked for.
  bool has_intel_syntax = true;
  /// Code holds absolute addresses, which are found through the base relocations.
  bool has_absolute_addresses = false;
  Register stack_pointer{};
  std::span<const std::string_view> register_names;
};

/// How debug info uses a register number. Some numbers mean one register as a value and another as a base.
enum class RegisterRole : uint8_t { value, float_value, base };

class Architecture {
public:
  explicit Architecture(const ArchitectureTraits& traits) : traits_(traits) {}
  Architecture(const Architecture&) = delete;
  Architecture(Architecture&&) = delete;
  Architecture& operator=(const Architecture&) = delete;
  Architecture& operator=(Architecture&&) = delete;
  virtual ~Architecture() = default;

  const ArchitectureTraits& traits() const { return traits_; }
  /// `?` for a register that the target lacks.
  std::string_view register_name(Register reg) const {
    if (raw(reg) < traits_.register_names.size()) [[likely]] {
      return traits_.register_names[raw(reg)];
    }
    return reg == Register::ambient_sp ? "ambient_sp" : "?";
  }
  /// In either case of letters. `none` if the target has no such register.
  Register register_named(std::string_view name) const;
  /// The address of the first byte of the code that a stored address stands for.
  Rva code_address(Rva stored) const { return Rva{raw(stored) & ~uint32_t{traits_.code_address_bits}}; }

  /// `none` if the number means no register.
  virtual Register debug_register(uint32_t number, RegisterRole role, const Target& target) const = 0;
  /// `entry` is one entry of the RuntimeFunctions section.
  virtual FunctionEntry read_function(Bytes entry, const AddressMap& addresses, const Target& target) const = 0;
  virtual Unwind decode_unwind(Bytes record, const Target& target) const = 0;
  /// It need not notice damage to the codes.
  virtual UnwindExtent measure_unwind(Bytes record, const Target& target) const;
  /// Moves codes onto their instructions, where a compiler is known to write records that misplace them.
  virtual void fit_unwind_to_code(Bytes /*code*/, Unwind& /*unwind*/) const {}
  virtual void decode_gc(Bytes blob, const Target& target, GcInfo& info) const = 0;
  /// `original` is the blob that `info` was decoded from, which gives the header. Throws on x86, whose tables hold
  /// more than a GcInfo does.
  virtual std::vector<uint8_t> encode_gc(const GcInfo& info, Bytes original, const Target& target) const;
  /// The code length alone, which says which functions a method owns.
  virtual uint32_t gc_code_length(Bytes blob, const Target& target) const = 0;
  /// These decode exactly one record or blob, and encode its values again.
  virtual RoundTrip round_trip_unwind(Bytes record, const Target& target) const = 0;
  virtual RoundTrip round_trip_gc(Bytes blob, const Target& target) const = 0;
  /// `instruction` is exactly one, and `pending` lasts for one prolog.
  virtual FrameStep frame_step(Bytes instruction, PendingSizes& pending) const = 0;
  /// None where unwind codes describe the frame.
  virtual std::optional<DeclaredFrame> declared_frame(Bytes /*gc_blob*/, const Target& /*target*/) const { return {}; }
  /// `addresses` must outlive it.
  virtual std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                          const DisassemblerOptions& options) const = 0;
  /// False only if no instruction of the code refers to an address in the filter. It is far quicker than decoding.
  virtual bool may_refer_to(const CodeRange& /*code*/, const AddressMap& /*addresses*/,
                            const AddressFilter& /*filter*/) const {
    return true;
  }
  /// For export. Throws unless the target has one.
  virtual const NativeAbi& native_abi() const;

private:
  ArchitectureTraits traits_;
};

/// The architecture and system that a COFF machine number stands for; both are null if we do not know it.
Target target_of_machine(uint16_t machine);
/// The COFF machine number for Apple's systems on a Mach-O processor; 0 if .NET has none.
uint16_t machine_of_macho_cpu(uint32_t cpu);

} // namespace r2rscope
