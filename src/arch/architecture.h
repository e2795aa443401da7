#pragma once

// Everything that differs by processor. Code outside this folder asks an Architecture, and never tests which it is.

#include "arch/capabilities.h"
#include "base/address_map.h"
#include "base/interface.h"
#include "formats/r2r/header.h"
#include "formats/r2r/version.h"

#include <r2rscope/register.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace r2rscope {

class Architecture;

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
  /// Code has no addresses, and its frames are the engine's. Tables count virtual addresses in their place.
  bool has_virtual_addresses = false;
  Register stack_pointer{};
  std::span<const std::string_view> register_names;
};

/// How debug info uses a register number. Some numbers mean one register as a value and another as a base.
enum class RegisterRole : uint8_t { value, float_value, base };

class Architecture : public Interface {
public:
  Architecture(const ArchitectureTraits& traits, const Capabilities& capabilities)
      : traits_(traits), capabilities_(capabilities) {}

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
  // A target may lack any of these, and then asking for it throws.
  const InstructionSupport& instructions() const { return require(capabilities_.instructions, "instructions"); }
  const UnwindSupport& unwinding() const { return require(capabilities_.unwinding, "unwind info"); }
  const GcSupport& gc() const { return require(capabilities_.gc, "GC info"); }
  const FrameSupport& frames() const { return require(capabilities_.frames, "frames"); }

private:
  template <class Support> const Support& require(const Support* support, std::string_view subject) const {
    if (support == nullptr) {
      fail(Problem::unsupported, "r2rscope does not decode the ", subject, " of ", traits_.name);
    }
    return *support;
  }

  ArchitectureTraits traits_;
  Capabilities capabilities_;
};

/// A target that has every capability itself.
// NOLINTNEXTLINE(misc-multiple-inheritance): the capabilities have no data, only defaults.
class CompleteArchitecture : public InstructionSupport,
                             public UnwindSupport,
                             public GcSupport,
                             public FrameSupport,
                             public Architecture {
public:
  explicit CompleteArchitecture(const ArchitectureTraits& traits) : Architecture(traits, {this, this, this, this}) {}
};

/// The architecture and system that a COFF machine number stands for; both are null if we do not know it.
Target target_of_machine(uint16_t machine);
/// The COFF machine number for Apple's systems on a Mach-O processor; 0 if .NET has none.
uint16_t machine_of_macho_cpu(uint32_t cpu);

} // namespace r2rscope
