#pragma once

// Flow graphs in Graphviz's DOT language.

#include "analysis/flow_graph.h"

#include <span>

namespace r2rscope {

/// One drawing, with each graph in a frame of its own.
void print_dot(Text& out, std::span<const FlowGraph> graphs);

} // namespace r2rscope
