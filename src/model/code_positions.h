#pragma once

// Which IL offset and which source line each byte of a method's code counts as. `symbolize` and exported line tables
// both follow this, so they agree.

#include "model/method_body.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

/// Holds from one native offset up to the next position's.
struct CodePosition {
  /// From the method's start, as Function::offset counts.
  uint32_t native = 0;
  /// As stored, so it can be one of Bound's special values.
  int32_t il = Bound::no_mapping;
  /// The IL offset that it counts as: a prolog goes with what follows it, and an epilog with what precedes it.
  /// `no_mapping` if there is none.
  int32_t nearest_il = Bound::no_mapping;
  /// The line, if there is one: no document without a PDB or an IL offset, and line 0 at a hidden point.
  SequencePoint point;
};

/// In order, with one at offset 0 and one at the start of each funclet, and no two at the same offset.
void find_code_positions(const MethodBody& body, std::vector<CodePosition>& positions);

/// `positions` is what find_code_positions gave.
const CodePosition& position_at(std::span<const CodePosition> positions, uint32_t native);

} // namespace r2rscope
