#pragma once

#include "analysis/graph/flow_graph.h"
#include "analysis/listing/lister.h"
#include "base/diagnostics.h"
#include "model/code_source.h"

#include <optional>

namespace r2rscope {

/// Makes the flow graphs of an image's methods. Not shared between threads.
class MethodGraphs {
public:
  MethodGraphs(const CodeSource& image, const ListingOptions& options) : image_(image), lister_(image, options) {}

  /// Each is none, with a diagnostic, if the method has no such code that can be read.
  std::optional<FlowGraph> of_native_code(const Method& method, Diagnostics& diagnostics);
  std::optional<FlowGraph> of_il(const Method& method, Diagnostics& diagnostics);

private:
  const CodeSource& image_;
  Lister lister_;
};

} // namespace r2rscope
