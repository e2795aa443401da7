#pragma once

// What the collector would see if it found a method at some instruction.

#include "model/code_source.h"
#include "model/method_body.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct GcState {
  enum class Kind : uint8_t {
    /// The collector cannot stop here, so nothing is recorded.
    unsafe,
    /// The return address of a call.
    safepoint,
    interruptible,
  };

  /// From the method's start.
  uint32_t offset = 0;
  Kind kind = Kind::unsafe;
  /// Indices of slots, the untracked ones included.
  std::vector<uint32_t> live;
  /// Bytes that the prolog of the body or funclet pushes and allocates, by its unwind codes. On a target without
  /// those, the GC info's header has it.
  std::optional<uint32_t> frame_size;
};

/// None if the address is not in the method.
std::optional<GcState> gc_state_at(const CodeSource& image, const MethodBody& body, Rva rva);

} // namespace r2rscope
