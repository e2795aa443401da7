#pragma once

// Location lists and range lists (DWARF 5 sections 2.6.2 and 2.17.3, and their older forms), and address ranges
// (6.1.2).

#include "formats/dwarf/buffer.h"
#include "formats/dwarf/expression.h"

#include <cstdint>
#include <span>

namespace r2rscope::dwarf {

struct Range {
  Address start;
  uint64_t size = 0;
};

/// One unit's lists of one kind. Empty ranges are left out, since version 4 could take one for the end of its list.
class ListTable {
public:
  /// `base` is the unit's DW_AT_low_pc. Ranges that count from it take less room and no relocations.
  ListTable(Section section, const Encoding& encoding, Address base);

  /// The offset of the list that `add` is about to begin.
  uint64_t position() const { return header_size() + entries_.size(); }
  void add(Range range) { add_bounds(range); }
  void add(Range range, const Expression& location);
  void end_list();

  /// Writes nothing if there is no list.
  void write(Buffer& out) const;

private:
  uint64_t header_size() const;
  bool add_bounds(Range range);
  void add_pair(Range range);

  Section section_;
  Encoding encoding_;
  Address unit_base_;
  /// Version 4 can change it within a list.
  Address base_;
  Buffer entries_;
};

struct SegmentedRange {
  Range range;
  uint64_t segment = 0;
};

/// Writes the .debug_aranges set of the unit at offset `unit`. `segment_size` is 0 in a flat address space.
void write_address_ranges(Buffer& out, const Encoding& encoding, uint64_t unit, std::span<const SegmentedRange> ranges,
                          uint8_t segment_size = 0);

/// Starts a version 5 table of lists or addresses. Returns what Buffer::end_length needs.
size_t begin_table(Buffer& out, const Encoding& encoding);

} // namespace r2rscope::dwarf
