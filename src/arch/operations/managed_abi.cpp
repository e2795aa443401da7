#include "arch/operations/managed_abi.h"

#include "arch/arm32/arm32.h"
#include "arch/arm64/arm64.h"
#include "arch/operations/readers.h"
#include "arch/x64/x64.h"
#include "arch/x86/x86.h"

namespace r2rscope {

ManagedAbi ManagedAbi::of(const Target& target) {
  const Architecture& architecture = *target.architecture;
  const auto reg = [&](std::string_view name) { return architecture.register_named(name); };
  const auto set = [&](auto... names) { return (set_of(reg(names)) | ...); };
  if (&architecture == &x64::architecture()) {
    // Both systems lose these, and APX's further registers.
    const RegisterSet clobbered = set("rax", "rcx", "rdx", "r8", "r9", "r10", "r11") | 0xffff0000;
    const RegisterSet string = set("rsi", "rdi");
    if (target.os != nullptr && target.os->is_windows()) {
      return {read_x64_operation,
              {{reg("rcx"), reg("rdx"), reg("r8")},
               {reg("rax"), Register::none},
               clobbered,
               reg("rcx"),
               string,
               reg("r11")}};
    }
    return {read_x64_operation,
            {{reg("rdi"), reg("rsi"), reg("rdx")},
             {reg("rax"), reg("rdx")},
             clobbered | string,
             reg("rdi"),
             string,
             reg("r11")}};
  }
  if (&architecture == &x86::architecture()) {
    return {read_x86_operation,
            {{reg("ecx"), reg("edx"), Register::none},
             {reg("eax"), Register::none},
             set("eax", "ecx", "edx"),
             reg("edx"),
             set("esi", "edi"),
             reg("eax")}};
  }
  if (&architecture == &arm64::architecture()) {
    // x0 to x18, and the link register.
    return {read_a64_operation,
            {{reg("x0"), reg("x1"), reg("x2")},
             {reg("x0"), reg("x1")},
             0x4007ffff,
             reg("x14"),
             set("x13", "x14"),
             reg("x11")},
            16};
  }
  if (&architecture == &arm32::architecture()) {
    return {read_thumb_operation,
            {{reg("r0"), reg("r1"), reg("r2")},
             {reg("r0"), Register::none},
             set("r0", "r1", "r2", "r3", "r12", "lr"),
             reg("r0"),
             set("r0", "r1"),
             reg("r4")},
            8,
            true};
  }
  return {};
}

} // namespace r2rscope
