#include "output/dot.h"

#include <algorithm>
#include <vector>

namespace r2rscope {
namespace {

/// Escaped text, as the contents of an HTML-like label. One long name would stretch the whole drawing, so it is cut.
struct LabelText {
  std::string_view text;
};

Text& operator<<(Text& out, LabelText label) {
  constexpr size_t longest = 110;
  size_t characters = 0;
  for (const char byte : label.text) {
    const bool starts_character = (byte & 0xc0) != 0x80;
    characters += starts_character ? 1 : 0;
    if (characters > longest) {
      return out << "...";
    }
    switch (byte) {
    case '&': out << "&amp;"; break;
    case '<': out << "&lt;"; break;
    case '>': out << "&gt;"; break;
    case '"': out << "&quot;"; break;
    case '[': out << "&#91;"; break;
    case ']': out << "&#93;"; break;
    // Graphviz expands \N and the like in these labels too.
    case '\\': out << "\\\\"; break;
    default: out << byte;
    }
  }
  return out;
}

std::string_view font_color(LineKind kind) {
  switch (kind) {
  case LineKind::position: return "#9a6700";
  case LineKind::gc: return "#8250df";
  case LineKind::origin: return "#0550ae";
  default: return "#6e7781";
  }
}

std::string_view edge_style(const FlowGraph::Edge& edge) {
  if (edge.goes_back) {
    return R"(color="#0969da", fontcolor="#0969da", penwidth=2)";
  }
  switch (edge.kind) {
  case EdgeKind::next: return R"(color="#57606a", weight=4)";
  case EdgeKind::taken: return R"(color="#1a7f37")";
  case EdgeKind::exception: return R"(color="#cf222e", style=dashed, minlen=2)";
  case EdgeKind::call:
  case EdgeKind::resume: return R"(color="#57606a", style=dotted, penwidth=1.5)";
  default: return R"(color="#24292f")";
  }
}

/// By edge: the rows that it would cross, were each block put just below all that lead to it.
std::vector<size_t> edge_lengths(const FlowGraph& graph) {
  std::vector<std::vector<size_t>> targets(graph.blocks.size());
  std::vector<size_t> waiting(graph.blocks.size());
  for (const FlowGraph::Edge& edge : graph.edges) {
    if (!edge.goes_back) {
      targets[edge.from].push_back(edge.to);
      ++waiting[edge.to];
    }
  }
  std::vector<size_t> placed;
  for (size_t block = 0; block < graph.blocks.size(); ++block) {
    if (waiting[block] == 0) {
      placed.push_back(block);
    }
  }
  std::vector<size_t> rows(graph.blocks.size());
  for (size_t next = 0; next < placed.size(); ++next) {
    for (const size_t target : targets[placed[next]]) {
      rows[target] = std::max(rows[target], rows[placed[next]] + 1);
      if (--waiting[target] == 0) {
        placed.push_back(target);
      }
    }
  }
  std::vector<size_t> lengths;
  lengths.reserve(graph.edges.size());
  for (const FlowGraph::Edge& edge : graph.edges) {
    lengths.push_back(std::max(rows[edge.from], rows[edge.to]) - std::min(rows[edge.from], rows[edge.to]));
  }
  return lengths;
}

/// The length of the longest edges that can stay whole.
size_t longest_whole_edge(std::span<const FlowGraph> graphs) {
  // Graphviz 2.43 takes about a second for this many rows.
  constexpr size_t affordable_rows = 4000;
  constexpr size_t always_whole = 4;
  std::vector<size_t> lengths;
  for (const FlowGraph& graph : graphs) {
    std::ranges::copy(edge_lengths(graph), std::back_inserter(lengths));
  }
  std::ranges::sort(lengths);
  size_t total = 0;
  for (const size_t length : lengths) {
    total += length;
    if (total > affordable_rows && length > always_whole) {
      return length - 1;
    }
  }
  return SIZE_MAX;
}

class DotPrinter {
public:
  DotPrinter(Text& out, const FlowGraph& graph, size_t number)
      : out_(out), graph_(graph), number_(number), members_(graph.regions.size() + 1) {
    for (size_t block = 0; block < graph.blocks.size(); ++block) {
      members_of(graph.blocks[block].region).blocks.push_back(block);
    }
    for (size_t region = 0; region < graph.regions.size(); ++region) {
      members_of(graph.regions[region].parent).regions.push_back(region);
    }
  }

  void print(size_t longest_whole) {
    out_ << "subgraph cluster_m" << number_ << " {\nlabel=<<b>" << LabelText{graph_.name}
         << "</b>>; color=\"#d0d7de\";\n";
    print_members({});
    const std::vector<size_t> lengths = edge_lengths(graph_);
    for (size_t edge = 0; edge < lengths.size(); ++edge) {
      print_edge(edge, lengths[edge] > longest_whole);
    }
    out_ << "}\n";
  }

private:
  struct Members {
    std::vector<size_t> blocks;
    std::vector<size_t> regions;
  };

  Members& members_of(std::optional<size_t> region) { return members_[region.value_or(graph_.regions.size())]; }

  void print_members(std::optional<size_t> parent) {
    for (const size_t block : members_of(parent).blocks) {
      print_block(block);
    }
    for (const size_t region : members_of(parent).regions) {
      out_ << "subgraph cluster_m" << number_ << "_r" << region << " {\nlabel=<"
           << LabelText{graph_.regions[region].title}
           << R"(>; labeljust=l; fontcolor="#cf222e"; color="#cf222e"; style=rounded;)" << '\n';
      print_members(region);
      out_ << "}\n";
    }
  }

  void print_block(size_t index) {
    const FlowGraph::Block& block = graph_.blocks[index];
    constexpr std::string_view line_end = R"(<br align="left"/>)";
    out_ << 'm' << number_ << "_b" << index << " [label=<<b>B" << index << " +" << Hex{block.range.start}
         << (block.is_loop_head ? " loop" : "") << (block.samples.part > 0 ? concat("  ", block.samples) : "") << "</b>"
         << line_end;
    for (const FlowGraph::BlockLine& line : block.lines) {
      if (line.kind == LineKind::instruction || line.kind == LineKind::inline_data) {
        out_ << LabelText{line.text};
        if (line.samples > 0) {
          out_ << R"(  <font color="#cf222e">)" << Share{line.samples, block.samples.whole} << "</font>";
        }
        out_ << line_end;
      } else {
        const bool is_label = line.kind == LineKind::label;
        out_ << R"(<font color=")" << font_color(line.kind) << R"(">)" << (is_label ? "" : "; ") << LabelText{line.text}
             << (is_label ? ":" : "") << "</font>" << line_end;
      }
    }
    out_ << '>' << (block.is_loop_head ? R"(, color="#0969da", penwidth=2)" : "") << "];\n";
  }

  bool holds(size_t region, size_t block) const {
    return graph_.regions[region].range.contains(graph_.blocks[block].range.start);
  }

  void print_edge(size_t index, bool is_cut) {
    const FlowGraph::Edge& edge = graph_.edges[index];
    const std::string target = is_cut ? concat('m', number_, "_e", index) : concat('m', number_, "_b", edge.to);
    if (is_cut) {
      out_ << target << " [shape=oval, label=\"to B" << edge.to << "\"];\n";
    }
    out_ << 'm' << number_ << "_b" << edge.from << " -> " << target << " [" << edge_style(edge);
    if (edge.region && !holds(*edge.region, edge.to)) {
      out_ << ", ltail=cluster_m" << number_ << "_r" << *edge.region;
    }
    if (!edge.label.empty() || edge.count) {
      out_ << ", label=< " << (edge.label.empty() ? "" : "case ") << LabelText{edge.label};
      if (edge.count) {
        out_ << " &#215;" << *edge.count;
      }
      out_ << '>';
    }
    out_ << "];\n";
  }

  Text& out_;
  const FlowGraph& graph_;
  size_t number_;
  /// Of each region, and last of the method itself.
  std::vector<Members> members_;
};

} // namespace

void print_dot(Text& out, std::span<const FlowGraph> graphs, LongEdges long_edges) {
  const size_t longest_whole = long_edges == LongEdges::cut ? longest_whole_edge(graphs) : SIZE_MAX;
  out << "digraph cfg {\n"
         "graph [compound=true, fontname=monospace, fontsize=11];\n"
         "node [shape=box, style=filled, fillcolor=\"#f6f8fa\", fontname=monospace, fontsize=10];\n"
         "edge [fontname=monospace, fontsize=10];\n";
  for (size_t number = 0; number < graphs.size(); ++number) {
    DotPrinter(out, graphs[number], number).print(longest_whole);
  }
  out << "}\n";
}

} // namespace r2rscope
