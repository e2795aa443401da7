#include "report/graph_report.h"

#include "report/keys.h"

namespace r2rscope {
namespace {

void describe_index(Sink& sink, const Key& key, std::optional<size_t> index) {
  if (index) {
    sink.number(key, static_cast<int64_t>(*index));
  }
}

void describe_range(Sink& sink, OffsetRange range) {
  static constexpr Key start_key{"start", "Start", Style::hex};
  static constexpr Key end_key{"end", "End", Style::hex};
  sink.number(start_key, range.start);
  sink.number(end_key, range.end);
}

constexpr Key graph_region_key{"region", "Region"};

void describe_blocks(Sink& sink, const FlowGraph& graph) {
  static constexpr Key blocks_key{"blocks", ""};
  static constexpr Key loop_key{"loop_head", "LoopHead"};
  static constexpr Key samples_key{"samples", "Samples"};
  static constexpr Key lines_key{"lines", ""};
  static constexpr Key number_key{"", "Block"};
  static constexpr Key kind_key{"kind", "", Style::hidden};
  static constexpr Key text_key{"text", ""};
  const Sink::Scope blocks = sink.list(blocks_key);
  for (const FlowGraph::Block& block : graph.blocks) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    {
      const Sink::Scope heading = sink.record(Sink::no_key, Layout::line);
      sink.number(number_key, &block - graph.blocks.data());
      describe_range(sink, block.range);
      describe_index(sink, graph_region_key, block.region);
      sink.flag(loop_key, block.is_loop_head);
      if (block.samples.part > 0) {
        sink.described(samples_key, static_cast<int64_t>(block.samples.part), concat(block.samples));
      }
    }
    const Sink::Scope lines = sink.list(lines_key);
    for (const FlowGraph::BlockLine& line : block.lines) {
      const Sink::Scope item = sink.item(Layout::line);
      sink.string(kind_key, line_kind_name(line.kind));
      sink.string(text_key, line.text);
      if (line.samples > 0) {
        sink.described(samples_key, static_cast<int64_t>(line.samples),
                       concat(Share{line.samples, block.samples.whole}));
      }
    }
  }
}

void describe_edges(Sink& sink, const FlowGraph& graph) {
  static constexpr Key edges_key{"edges", "Edges"};
  static constexpr Key from_key{"from", "From"};
  static constexpr Key to_key{"to", "To"};
  static constexpr Key back_key{"back", "Back"};
  static constexpr Key cases_key{"cases", "Cases"};
  static constexpr Key count_key{"count", "Count"};
  const Sink::Scope edges = sink.list(edges_key);
  for (const FlowGraph::Edge& edge : graph.edges) {
    const Sink::Scope line = sink.item(Layout::line);
    describe_index(sink, from_key, edge.from);
    describe_index(sink, to_key, edge.to);
    sink.string(key::kind, edge_kind_name(edge.kind));
    sink.flag(back_key, edge.goes_back);
    describe_index(sink, graph_region_key, edge.region);
    if (!edge.label.empty()) {
      sink.string(cases_key, edge.label);
    }
    if (edge.count) {
      sink.number(count_key, *edge.count);
    }
  }
}

} // namespace

void describe_graphs(Sink& sink, std::span<const FlowGraph> graphs) {
  static constexpr Key regions_key{"regions", "Regions"};
  static constexpr Key parent_key{"parent", "Parent"};
  const Sink::Scope methods = sink.list(key::methods);
  for (const FlowGraph& graph : graphs) {
    const Sink::Scope method = sink.item(Layout::paragraph);
    sink.string(key::title, graph.name);
    sink.text(key::token, graph.token);
    sink.address(key::rva, graph.rva);
    describe_blocks(sink, graph);
    describe_edges(sink, graph);
    const Sink::Scope regions = sink.list(regions_key);
    for (const FlowGraph::Region& region : graph.regions) {
      const Sink::Scope line = sink.item(Layout::line);
      sink.string(key::name, region.title);
      describe_range(sink, region.range);
      describe_index(sink, parent_key, region.parent);
    }
  }
}

} // namespace r2rscope
