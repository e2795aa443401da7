#pragma once

// One runtime function's unwind record, in terms that suit every target.

#include "base/address_map.h"
#include "base/property.h"
#include "codec/register.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

struct UnwindCode {
  /// Where the instruction that it describes ends, from the start of its runtime function.
  uint32_t offset = 0;
  /// The format's own name for the operation.
  std::string_view op;
  /// Those that it saves, or makes the frame pointer.
  RegisterSet registers = 0;
  /// Stack that it allocates.
  std::optional<uint32_t> bytes;
  /// Where it saves, or points the frame pointer, from the stack pointer.
  std::optional<int32_t> stack_offset;
};

struct Unwind {
  std::vector<Property> header;
  /// In stored order.
  std::vector<UnwindCode> codes;
  std::optional<Rva> personality;
  /// Bytes in the record. A method's GC info follows that of its first function.
  uint32_t size = 0;
};

/// An entry of the RuntimeFunctions section.
struct FunctionEntry {
  RvaRange code;
  Rva unwind{};
};

} // namespace r2rscope
