#pragma once

#include "analysis/diff/callee.h"
#include "base/text.h"

#include <cstdint>

namespace r2rscope {

/// A line of a listing, as two builds are compared by it.
struct ComparableLine {
  /// What stands in `variable`.
  enum class Variable : uint8_t {
    nothing,
    name,
    code_label,
    data_label,
    /// An address with no name.
    address,
    /// The whole line, which is an entry of a jump table. `label` is its target.
    table_entry,
    /// A funclet's size, which counts its padding.
    size,
    /// One of the moving constants.
    constant,
  };

  /// Into the listing's lines.
  uint32_t index = 0;
  /// The number of the label that the line defines or refers to.
  uint32_t label = 0;
  /// Of its text, without the label's number and the ordinals of generated names.
  uint64_t wording = 0;
  /// Of its bytes; only its size if they hold an address or a distance, and 0 for a note.
  uint64_t encoding = 0;
  /// The hash of the exact name of the lambda or local function that it refers to, or 0.
  uint64_t lambda = 0;
  /// Between two captures, this stands apart from the wording.
  Callee callee;
  /// As ComparableName::contents.
  uint32_t contents = 0;
  /// The part of the listing's text that may differ between builds of the same code.
  TextSpan span;
  Variable variable = Variable::nothing;
  /// False if it refers to something that has no name here, and so may be anything.
  bool is_checked = true;
};

} // namespace r2rscope
