#pragma once

// Flow graphs in Graphviz's DOT language.

#include "analysis/graph/flow_graph.h"

#include <span>

namespace r2rscope {

/// Graphviz routes an edge through each row that it crosses, which for many long edges takes minutes.
enum class LongEdges : uint8_t {
  whole,
  /// If there are that many, the longest end at once, in the name of their target.
  cut,
};

/// One drawing, with each graph in a frame of its own.
void print_dot(Text& out, std::span<const FlowGraph> graphs, LongEdges long_edges = LongEdges::whole);

} // namespace r2rscope
