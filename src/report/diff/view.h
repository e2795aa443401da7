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
  /// A page also lists the first `top` methods of each ranking, and the first of each file in it.
  bool lists_leaders = false;

  const Comparison& comparison() const { return *result.comparison; }
};

} // namespace r2rscope
