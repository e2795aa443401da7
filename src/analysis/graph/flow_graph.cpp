#include "analysis/graph/flow_graph.h"

#include "base/limits.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace r2rscope {
namespace {

bool ends_block(const FlowStep& step) {
  // Naming where a handler will resume does not leave the handler yet.
  return !step.falls_through ||
         std::ranges::any_of(step.targets, [](const FlowStep::Target& each) { return each.kind != EdgeKind::resume; });
}

void split_into_blocks(FlowGraph& graph, std::span<const FlowStep> steps) {
  std::set<uint32_t> starts;
  for (const FlowGraph::Region& region : graph.regions) {
    starts.insert({region.range.start, region.range.end});
  }
  for (const FlowStep& step : steps) {
    for (const FlowStep::Target& target : step.targets) {
      starts.insert(target.offset);
    }
  }
  bool is_open = false;
  for (const FlowStep& step : steps) {
    if (!is_open || starts.contains(step.range.start) || graph.blocks.back().range.end != step.range.start) {
      graph.blocks.push_back({step.range});
    }
    graph.blocks.back().range.end = step.range.end;
    is_open = !ends_block(step);
  }
}

/// Cases that share a target share an edge.
void connect_blocks(FlowGraph& graph, std::span<const FlowStep> steps) {
  std::map<std::tuple<size_t, size_t, EdgeKind>, size_t> known;
  const auto connect = [&](const FlowStep& step, const FlowStep::Target& target) {
    const std::optional<size_t> from = graph.block_at(step.range.start);
    const std::optional<size_t> to = graph.block_at(target.offset);
    if (!from || !to || (target.kind == EdgeKind::next && from == to)) {
      return;
    }
    const auto [edge, is_new] = known.try_emplace({*from, *to, target.kind}, graph.edges.size());
    if (is_new) {
      graph.edges.push_back({*from, *to, target.kind, target.label});
    } else if (!target.label.empty()) {
      graph.edges[edge->second].label += ", " + target.label;
    }
  };
  for (const FlowStep& step : steps) {
    for (const FlowStep::Target& target : step.targets) {
      connect(step, target);
    }
    if (step.falls_through) {
      connect(step, {step.range.end, EdgeKind::next});
    }
  }
}

auto outermost_first(OffsetRange range) { return std::pair(range.start, ~range.end); }

void find_regions(FlowGraph& graph, std::span<const FlowClause> clauses) {
  for (const FlowClause& clause : clauses) {
    graph.regions.push_back({clause.protected_range, "try"});
    graph.regions.push_back({clause.handler, clause.title});
    if (clause.filter_start) {
      graph.regions.push_back({{*clause.filter_start, clause.handler.start}, "filter"});
    }
  }
  // Several handlers can protect one try block, and a handler can be nothing but a try block.
  const auto order = [](const FlowGraph::Region& region) {
    return std::tuple(outermost_first(region.range), region.title == "try", region.title);
  };
  std::ranges::sort(graph.regions, {}, order);
  graph.regions.erase(std::ranges::unique(graph.regions, {}, order).begin(), graph.regions.end());
}

void nest_regions(FlowGraph& graph) {
  std::vector<size_t> open;
  const auto innermost_at = [&](uint32_t offset) {
    while (!open.empty() && graph.regions[open.back()].range.end <= offset) {
      open.pop_back();
    }
    return open.empty() ? std::nullopt : std::optional(open.back());
  };
  size_t next = 0;
  for (FlowGraph::Block& block : graph.blocks) {
    for (; next < graph.regions.size() && graph.regions[next].range.start <= block.range.start; ++next) {
      graph.regions[next].parent = innermost_at(graph.regions[next].range.start);
      open.push_back(next);
      if (open.size() > limits::region_depth) {
        fail(Problem::limit, "its exception regions nest past the limit of ", limits::region_depth);
      }
    }
    block.region = innermost_at(block.range.start);
  }
}

void connect_handlers(FlowGraph& graph, std::span<const FlowClause> clauses) {
  const auto connect = [&](uint32_t from_offset, uint32_t to_offset, EdgeKind kind, std::optional<size_t> region) {
    const std::optional<size_t> from = graph.block_at(from_offset);
    if (const std::optional<size_t> to = graph.block_at(to_offset); from && to) {
      graph.edges.push_back({.from = *from, .to = *to, .kind = kind, .region = region});
    }
  };
  for (const FlowClause& clause : clauses) {
    const auto after =
        std::ranges::upper_bound(graph.regions, outermost_first(clause.protected_range), {},
                                 [](const FlowGraph::Region& region) { return outermost_first(region.range); });
    connect(clause.protected_range.start, clause.filter_start.value_or(clause.handler.start), EdgeKind::exception,
            static_cast<size_t>(after - graph.regions.begin()) - 1);
    if (clause.filter_start) {
      connect(clause.handler.start - 1, clause.handler.start, EdgeKind::resume, {});
    }
  }
}

/// An edge closes a loop if a depth-first walk finds it leading to a block that the walk is still within.
void find_loops(FlowGraph& graph) {
  enum class Visit : uint8_t { not_yet, within, done };
  std::vector<std::vector<size_t>> leaving(graph.blocks.size());
  for (size_t edge = graph.edges.size(); edge-- > 0;) {
    leaving[graph.edges[edge].from].push_back(edge);
  }
  std::vector<Visit> visits(graph.blocks.size());
  std::vector<size_t> path;
  const auto enter = [&](size_t block) {
    if (visits[block] == Visit::not_yet) {
      visits[block] = Visit::within;
      path.push_back(block);
    }
  };
  for (size_t root = 0; root < graph.blocks.size(); ++root) {
    for (enter(root); !path.empty();) {
      std::vector<size_t>& pending = leaving[path.back()];
      if (pending.empty()) {
        visits[path.back()] = Visit::done;
        path.pop_back();
        continue;
      }
      FlowGraph::Edge& edge = graph.edges[pending.back()];
      pending.pop_back();
      edge.goes_back = visits[edge.to] == Visit::within;
      graph.blocks[edge.to].is_loop_head |= edge.goes_back;
      enter(edge.to);
    }
  }
}

} // namespace

std::string_view edge_kind_name(EdgeKind kind) {
  switch (kind) {
  case EdgeKind::next: return "next";
  case EdgeKind::taken: return "taken";
  case EdgeKind::jump: return "jump";
  case EdgeKind::switch_case: return "case";
  case EdgeKind::call: return "call";
  case EdgeKind::exception: return "exception";
  case EdgeKind::resume: break;
  }
  return "resume";
}

std::optional<size_t> FlowGraph::block_at(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(blocks, offset, {}, [](const Block& block) { return block.range.start; });
  const bool found = after != blocks.begin() && (after - 1)->range.contains(offset);
  return found ? std::optional(static_cast<size_t>(after - blocks.begin()) - 1) : std::nullopt;
}

FlowGraph build_flow_graph(std::span<const FlowStep> steps, std::span<const FlowClause> clauses) {
  FlowGraph graph;
  find_regions(graph, clauses);
  split_into_blocks(graph, steps);
  nest_regions(graph);
  connect_blocks(graph, steps);
  connect_handlers(graph, clauses);
  find_loops(graph);
  return graph;
}

} // namespace r2rscope
