#pragma once

#include "base/bytes.h"

#include <r2rscope/rva.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

inline Text& operator<<(Text& out, Rva rva) { return out << Hex{raw(rva)}; }

/// An address and a size, laid out as PE and ReadyToRun store them.
struct RvaRange {
  Rva rva{};
  uint32_t size = 0;

  constexpr Rva end() const { return rva + size; }
  constexpr bool contains(Rva address) const { return address - rva < size; }
};

/// The parts of a file that are loaded, and where.
class AddressMap {
public:
  struct Segment {
    std::string_view name;
    RvaRange range;
    /// Shorter than the range where the loader adds zeros, or the file is cut short.
    Bytes bytes;
  };

  AddressMap() = default;
  AddressMap(uint64_t preferred_base, std::vector<Segment> segments, RvaRange relocations = {});

  /// The load address that absolute addresses in the file assume.
  uint64_t preferred_base() const { return preferred_base_; }
  /// Where the table is that lists those addresses.
  RvaRange relocations() const { return relocations_; }
  const std::vector<Segment>& segments() const { return segments_; }

  /// From `rva` to the end of its segment's bytes; empty if the file has none there.
  Bytes find(Rva rva) const;
  /// The same, but throws an Error that names `structure`.
  Bytes at(Rva rva, const char* structure) const;
  /// Exactly `range`. An empty range may lie anywhere.
  Bytes at(RvaRange range, const char* structure) const;

private:
  /// Null if the address is past the end of its segment's bytes.
  const Segment* segment_at(Rva rva) const;

  uint64_t preferred_base_ = 0;
  RvaRange relocations_;
  std::vector<Segment> segments_;
};

} // namespace r2rscope
