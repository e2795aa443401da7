#include "analysis/graph/make_graphs.h"
#include "base/limits.h"
#include "cli/image_command.h"
#include "os/child_process.h"
#include "output/dot.h"
#include "report/graph_report.h"

#include <array>

namespace r2rscope::cli {
namespace {

std::string draw_with_graphviz(std::span<const FlowGraph> graphs) {
  constexpr size_t quickly_drawn_edges = 2000;
  size_t edges = 0;
  for (const FlowGraph& graph : graphs) {
    edges += graph.edges.size();
  }
  if (edges > quickly_drawn_edges) {
    print_message(
        concat("Graphviz is laying out ", edges, " edges, which takes a while; --format text lists them at once"));
  }
  Text dot;
  print_dot(dot, graphs, LongEdges::cut);
  try {
    return filter_through(std::array<std::string, 2>{"dot", "-Tsvg"}, dot.view());
  } catch (const Error& error) {
    fail(Problem::usage, "--format svg needs Graphviz (the package graphviz): ", error.what());
  }
}

class CfgCommand final : public ImageCommand {
  Help help() const override {
    return {"cfg",
            "A method's flow graph",
            {"App.dll Bag.Count --format svg -o Count.svg", "App.dll Bag.Count --il | dot -Tpng -o Count.png"}};
  }

  void add_options(std::vector<Option>& options) override {
    allow_format("dot");
    allow_format("svg");
    format() = "dot";
    options.push_back({"--il", "Draw the blocks of the IL, not of the native code", &graph_.of_il});
    options.push_back({"--syntax", "Of x64 and x86 instructions (default: intel)", &syntax_, "", {"intel", "att"}});
    offsets_.add(options);
    options.push_back(
        {"--bounds,!--no-bounds", "Prolog, Epilog and IL offset marks (default: on)", &graph_.listing.positions});
    options.push_back(
        {"--variables,!--no-variables", "Which variable each operand holds (default: off)", &graph_.listing.variables});
    options.push_back(
        {"--gc,!--no-gc", "Which registers and stack slots hold references (default: off)", &graph_.listing.gc});
  }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    size_t count = 0;
    for (const MethodSelection::OfImage& part : selection.images) {
      count += part.methods.size();
    }
    if (!has_query() || count > limits::graphs) {
      fail(Problem::usage, "cfg draws the methods that PATTERN or --rva selects, up to ", limits::graphs,
           " of them, not ", has_query() ? concat(count) : "all");
    }
    graph_.listing.disassembler.syntax = syntax_ == "att" ? Syntax::att : Syntax::intel;
    graph_.listing.offsets = offsets_.style();
    const std::vector<FlowGraph> graphs = make_graphs(selection, graph_, diagnostics);
    if (format() != "dot" && format() != "svg") {
      describe_graphs(sink, graphs);
    } else if (!graphs.empty() && format() == "svg") {
      sink.verbatim(draw_with_graphviz(graphs));
    } else if (!graphs.empty()) {
      Text dot;
      print_dot(dot, graphs);
      sink.verbatim(dot.view());
    }
  }

  GraphRequest graph_;
  std::string syntax_;
  OffsetsOption offsets_;
};

} // namespace

std::unique_ptr<Command> make_cfg_command() { return std::make_unique<CfgCommand>(); }

} // namespace r2rscope::cli
