#pragma once

#include "analysis/listing/listing.h"
#include "analysis/listing/source_notes.h"
#include "arch/architecture.h"
#include "model/method_body.h"

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace r2rscope {

/// The annotations that stand on lines of their own. Offsets must be given in order.
class LineNotes {
public:
  LineNotes(const Architecture& architecture, const ListingOptions& options, Listing& listing, SourceNotes& source)
      : architecture_(architecture), options_(options), listing_(listing), source_(source) {}

  void start(const MethodBody& body, std::span<const uint32_t> empty_safepoints = {});
  /// No note applies before this offset.
  uint32_t next_offset() const { return next_offset_; }

  void note_function(const Function& function);
  void note_gc_header();
  /// Those that go before a label.
  void note_endings(uint32_t offset);
  void note_beginnings(uint32_t offset);

private:
  struct RegionEdge {
    enum class Kind : uint8_t { handler_end, try_end, filter_start, handler_start, try_start };

    uint32_t offset = 0;
    Kind kind = Kind::try_start;
    uint32_t clause = 0;
  };

  void find_region_edges();
  void note_region_edge(const RegionEdge& edge);
  void note_gc(uint32_t offset);
  void note_gc_changes(std::span<const GcTransition> changes);
  void note_stack_depth(uint32_t offset);
  void note_positions(uint32_t offset);
  void note_suspensions(uint32_t offset);
  void summarise(std::span<const Property> properties, Separator& comma);
  uint32_t interruptible_edge(size_t index) const;
  void find_next_offset();

  const Architecture& architecture_;
  const ListingOptions& options_;
  Listing& listing_;
  SourceNotes& source_;
  const MethodBody* body_ = nullptr;
  std::vector<RegionEdge> all_edges_;
  std::vector<GcTransition> all_changes_;
  /// A suspension point's native offset and its index.
  std::vector<std::pair<uint32_t, size_t>> all_suspensions_;
  /// What is still to be noted.
  std::span<const std::pair<uint32_t, size_t>> suspensions_;
  std::span<const RegionEdge> edges_;
  std::span<const GcTransition> changes_;
  std::span<const Bound> bounds_;
  std::span<const InlineBound> chains_;
  std::span<const StackDepth> depths_;
  uint32_t depth_ = 0;
  size_t interruptible_edges_passed_ = 0;
  uint32_t next_offset_ = 0;
};

} // namespace r2rscope
