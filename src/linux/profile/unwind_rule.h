#pragma once

#include "formats/dwarf/frames.h"

#include <optional>

namespace r2rscope {

/// How to get from one x64 instruction to its caller, with the two registers that a sample has.
struct UnwindRule {
  enum class Base : uint8_t { unknown, stack_pointer, frame_pointer, outermost };

  /// The return address lies just below the canonical frame address (CFA), which is this far from the base.
  Base base = Base::unknown;
  int32_t cfa_offset = 0;
  /// Where the caller's frame pointer is, from the CFA. None while the register holds it.
  std::optional<int32_t> saved_frame_pointer;

  static UnwindRule of(const dwarf::FrameRow& row);
};

} // namespace r2rscope
