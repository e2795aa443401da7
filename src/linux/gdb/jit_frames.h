#pragma once

// Unwinding code that the JIT made and that gdb has no companion for. Frame pointers would not do: small methods have
// none, and they do not lead to the other saved registers.

#include "arch/architecture.h"
#include "formats/dwarf/frames.h"
#include "sources/process/collected_body.h"

#include <cstdint>
#include <optional>

namespace r2rscope {

struct JitFrame {
  uint64_t function = 0;
  dwarf::FrameRow rules;
};

/// None if its unwind records are damaged.
std::optional<JitFrame> jit_frame_in(const CollectedBody& body, uint64_t address, const Target& target);

/// For runtimes before .NET 10, which do not publish where their methods start. This searches backwards for the word
/// before the method, which points to its header. None if the address is in no method, or the memory cannot be read.
std::optional<JitFrame> search_jit_frame(uint64_t address, const Target& target, const MemoryReader& memory);

/// The rules at a function's first instruction, which hold throughout a stub that only jumps.
dwarf::FrameRow entry_rules(const Target& target);

} // namespace r2rscope
