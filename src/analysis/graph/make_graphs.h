#pragma once

// The request and the result of `cfg`.

#include "analysis/graph/method_graphs.h"
#include "analysis/search/select_methods.h"

#include <vector>

namespace r2rscope {

struct GraphRequest {
  /// The blocks of the IL, and not of the native code.
  bool of_il = false;
  /// The graph itself shows the regions.
  ListingOptions listing{.unwind = false, .gc = false, .variables = false, .regions = false};
};

/// A method that cannot be drawn gets a diagnostic, and no graph.
std::vector<FlowGraph> make_graphs(const MethodSelection& selection, const GraphRequest& request,
                                   Diagnostics& diagnostics);

} // namespace r2rscope
