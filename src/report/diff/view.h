#pragma once

#include "analysis/diff/diff_builds.h"
#include "output/pair_printer.h"

namespace r2rscope {

/// A result, and how much of it to show.
struct DiffView {
  const DiffResult& result;
  /// Rows in each ranking.
  size_t top = 0;
  /// Methods to list: those whose size changed most.
  size_t listings = 0;
  /// Unchanged lines around each change.
  size_t context = 0;
  /// Each method also gets a name that fits a narrow column.
  bool has_short_names = false;

  const Comparison& comparison() const { return *result.comparison; }
};

} // namespace r2rscope
