#pragma once

// Unwinding code that the JIT made, from the process's memory alone. The word before a method points to its header
// (RealCodeHeader in the runtime's codeman.h), which lists runtime functions of the kind that an image has. Frame
// pointers would not do: small methods have none, and they do not lead to the other saved registers.

#include "arch/architecture.h"
#include "formats/dwarf/frames.h"
#include "linux/process/process_images.h"

#include <cstdint>
#include <optional>

namespace r2rscope {

struct JitFrame {
  uint64_t function = 0;
  dwarf::FrameRow rules;
};

/// None if the address is in no method, or the memory that would say so cannot be read.
std::optional<JitFrame> find_jit_frame(uint64_t address, const Target& target, const MemoryReader& memory);

/// The rules at a function's first instruction, which hold throughout a stub that only jumps.
dwarf::FrameRow entry_rules(const Target& target);

} // namespace r2rscope
