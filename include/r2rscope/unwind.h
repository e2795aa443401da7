#pragma once

// One runtime function's unwind record, in terms that suit every target.

#include <r2rscope/property.h>
#include <r2rscope/register.h>
#include <r2rscope/rva.h>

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

struct Epilog {
  /// From the start of its runtime function.
  uint32_t start = 0;
  uint32_t size = 0;
  /// Where its codes start among the record's code bytes.
  uint32_t code_index = 0;
  /// The processor's number for the condition under which it runs.
  std::optional<uint8_t> condition;
  /// In the order that they run. Each reads as the step of a prolog that its instruction undoes.
  std::vector<UnwindCode> codes;
};

struct Unwind {
  std::vector<Property> header;
  /// The prolog's, in stored order, which has the last instruction first.
  std::vector<UnwindCode> codes;
  /// In address order. Only Arm's records describe them.
  std::vector<Epilog> epilogs;
  /// The function continues the frame of an earlier one, whose codes it repeats with an offset of 0.
  bool is_fragment = false;
  std::optional<Rva> personality;
  /// Bytes in the record. A method's GC info follows that of its first function.
  uint32_t size = 0;
};

} // namespace r2rscope
