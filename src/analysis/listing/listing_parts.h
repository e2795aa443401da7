#pragma once

// How a listing's lines are grouped by those who give them structure, as JSON and the public interface do.

#include "analysis/listing/listing.h"

#include <span>

namespace r2rscope {

/// Every line is in one, in this order.
struct ListingParts {
  /// Up to the last instruction, or the last bytes among them.
  std::span<const Line> code;
  /// Those that stand before no instruction.
  std::span<const Line> closing_notes;
  /// Jump tables and constants, with their labels.
  std::span<const Line> data;
  /// The stored bytes of the code and the tables.
  std::span<const Line> raw;

  static ListingParts of(const Listing& listing);
};

/// Calls `visit(line, notes)` for each line that has bytes, with the notes that stand before it.
template <class Visit> void for_each_noted_line(std::span<const Line> lines, const Visit& visit) {
  size_t first_note = 0;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (lines[index].has_bytes()) {
      visit(lines[index], lines.subspan(first_note, index - first_note));
      first_note = index + 1;
    }
  }
}

} // namespace r2rscope
