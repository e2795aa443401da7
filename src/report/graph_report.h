#pragma once

#include "analysis/graph/flow_graph.h"
#include "output/sink.h"

#include <span>

namespace r2rscope {

/// The `methods` member of a document.
void describe_graphs(Sink& sink, std::span<const FlowGraph> graphs);

} // namespace r2rscope
