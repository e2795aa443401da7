#pragma once

// A method's basic blocks and the ways between them, as plain data. It serves native code and IL alike.

#include "analysis/listing/listing.h"
#include "formats/r2r/codec/gc_info.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class EdgeKind : uint8_t {
  /// Into the block that follows.
  next,
  /// A conditional branch that is taken.
  taken,
  jump,
  switch_case,
  /// To a finally handler on the normal path.
  call,
  /// From a try region, given by its first block, to its handler or filter.
  exception,
  /// From a filter to its handler, or from a catch handler to where the method goes on.
  resume,
};

std::string_view edge_kind_name(EdgeKind kind);

struct FlowGraph {
  struct BlockLine {
    LineKind kind = LineKind::instruction;
    /// Escaped.
    std::string text;
    uint64_t samples = 0;
  };

  struct Block {
    OffsetRange range;
    /// The innermost region that holds it.
    std::optional<size_t> region;
    bool is_loop_head = false;
    std::vector<BlockLine> lines;
    /// In a profile: its samples, of those in the whole body.
    Share samples;
  };

  struct Edge {
    size_t from = 0;
    size_t to = 0;
    EdgeKind kind = EdgeKind::next;
    std::string label;
    /// It closes a loop.
    bool goes_back = false;
    /// For an exception edge, the try region that it leaves.
    std::optional<size_t> region;
    /// How often a profile saw it taken.
    std::optional<int64_t> count;
  };

  /// A try block, a filter or a handler. A parent comes before its children.
  struct Region {
    OffsetRange range;
    std::string title;
    std::optional<size_t> parent;
  };

  std::string name;
  Token token{};
  Rva rva{};
  /// In order of offset; the first is the entry.
  std::vector<Block> blocks;
  std::vector<Edge> edges;
  std::vector<Region> regions;

  std::optional<size_t> block_at(uint32_t offset) const;
};

/// What the graph needs to know of one instruction.
struct FlowStep {
  struct Target {
    uint32_t offset = 0;
    EdgeKind kind = EdgeKind::jump;
    std::string label;
  };

  OffsetRange range;
  bool falls_through = true;
  std::vector<Target> targets;
};

struct FlowClause {
  OffsetRange protected_range;
  OffsetRange handler;
  /// It ends where the handler starts.
  std::optional<uint32_t> filter_start;
  /// Such as `catch System.Exception`.
  std::string title;
};

/// Gives the blocks, still without lines, and the edges, regions and loops. `steps` are in order of offset.
FlowGraph build_flow_graph(std::span<const FlowStep> steps, std::span<const FlowClause> clauses);

} // namespace r2rscope
