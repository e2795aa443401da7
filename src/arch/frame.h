#pragma once

// What a prolog's instructions do, read from their bytes alone, so that the tables can be checked against them.

#include <r2rscope/register.h>

#include <array>
#include <cstdint>
#include <optional>

namespace r2rscope {

/// What one instruction does to the frame, in the terms of an UnwindCode.
struct FrameStep {
  /// Those that it stores, or points into the frame.
  RegisterSet registers = 0;
  /// Stack that it allocates.
  uint32_t bytes = 0;
  /// From the stack pointer as the instruction leaves it.
  int32_t stack_offset = 0;
  bool points_register = false;
  /// It pushes registers that need no saving, which is a short way to allocate.
  bool pushes_scratch = false;
  /// It puts the stack pointer back where it was before a loop that touched each page of a large frame.
  bool ends_probe = false;

  /// An epilog's instruction has a negative size.
  bool allocates() const { return static_cast<int32_t>(bytes) > 0; }
};

/// By register: the size of frame that an earlier instruction put there, as a number or as a distance below the stack
/// pointer. Large frames are allocated that way.
using PendingSizes = std::array<uint32_t, 32>;

/// The frame of a method on a target whose GC info stands in for unwind codes.
struct DeclaredFrame {
  uint32_t prolog_size = 0;
  RegisterSet saved = 0;
  /// With the saved registers, and without the return address.
  uint32_t bytes = 0;
  /// Of the arguments on the stack; unset if their number varies.
  std::optional<uint32_t> argument_bytes;
};

} // namespace r2rscope
