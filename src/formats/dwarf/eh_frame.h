#pragma once

// Reads the .eh_frame of a native library, through the search table that linkers write for it.

#include "base/bytes.h"
#include "formats/dwarf/frames.h"

#include <optional>

namespace r2rscope::dwarf {

struct DescribedFunction {
  uint64_t start = 0;
  StoredRules rules;
};

struct EhFrame {
  /// .eh_frame_hdr
  Bytes table;
  uint64_t table_address = 0;
  Bytes entries;
  uint64_t entries_address = 0;

  /// The function that holds an address. Throws for damage.
  std::optional<DescribedFunction> find(uint64_t address) const;
};

} // namespace r2rscope::dwarf
