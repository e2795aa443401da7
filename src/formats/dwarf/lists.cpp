#include "formats/dwarf/lists.h"

#include "base/error.h"

namespace r2rscope::dwarf {
namespace {

// DW_LLE and DW_RLE agree on the first two.
constexpr uint8_t end_of_list = 0x00;
constexpr uint8_t offset_pair = 0x04;
constexpr uint8_t range_start_length = 0x07;
constexpr uint8_t location_start_length = 0x08;

bool counts_from(Address address, Address base) { return address.symbol == base.symbol && address.value >= base.value; }

} // namespace

ListTable::ListTable(Section section, const Encoding& encoding, Address base)
    : section_(section), encoding_(encoding.checked()), unit_base_(base), base_(base) {}

uint64_t ListTable::header_size() const {
  if (encoding_.version < 5) {
    return 0;
  }
  return encoding_.offset_size == 8 ? 20 : 12;
}

void ListTable::add_pair(Range range) {
  const unsigned size = encoding_.address_size;
  if (!counts_from(range.start, base_)) {
    base_ = range.start;
    entries_.fixed_signed(-1, size);
    entries_.address(base_, size);
  }
  entries_.fixed(range.start.value - base_.value, size);
  entries_.fixed(range.start.value - base_.value + range.size, size);
}

bool ListTable::add_bounds(Range range) {
  if (range.size == 0) {
    return false;
  }
  if (encoding_.version < 5) {
    add_pair(range);
  } else if (counts_from(range.start, base_)) {
    entries_.byte(offset_pair);
    entries_.uleb(range.start.value - base_.value);
    entries_.uleb(range.start.value - base_.value + range.size);
  } else {
    entries_.byte(section_ == Section::ranges ? range_start_length : location_start_length);
    entries_.address(range.start, encoding_.address_size);
    entries_.uleb(range.size);
  }
  return true;
}

void ListTable::add(Range range, const Expression& location) {
  const Buffer& encoded = location.encoded();
  if (add_bounds(range)) {
    encoding_.version < 5 ? entries_.fixed(encoded.size(), 2) : entries_.uleb(encoded.size());
    entries_.splice(encoded);
  }
}

void ListTable::end_list() {
  encoding_.version < 5 ? entries_.zeros(size_t{2} * encoding_.address_size) : entries_.byte(end_of_list);
  base_ = unit_base_;
}

void ListTable::write(Buffer& out) const {
  if (entries_.size() == 0) {
    return;
  }
  if (encoding_.version < 5) {
    out.splice(entries_);
    return;
  }
  const size_t start = begin_table(out, encoding_);
  out.fixed(0, 4); // No table of offsets: attributes point straight at their lists.
  out.splice(entries_);
  out.end_length(start, encoding_.offset_size);
}

size_t begin_table(Buffer& out, const Encoding& encoding) {
  const size_t start = out.begin_length(encoding.offset_size);
  out.fixed(encoding.version, 2);
  out.byte(encoding.address_size);
  out.byte(0); // No segment selectors.
  return start;
}

void write_address_ranges(Buffer& out, const Encoding& encoding, uint64_t unit, std::span<const SegmentedRange> ranges,
                          uint8_t segment_size) {
  if (segment_size > 8) {
    fail(Problem::usage, "DWARF: a segment selector cannot have ", segment_size, " bytes");
  }
  const size_t set = out.size();
  const size_t start = out.begin_length(encoding.checked().offset_size);
  out.fixed(2, 2); // The table's own version.
  out.section_offset(Section::info, unit, encoding.offset_size);
  out.byte(encoding.address_size);
  out.byte(segment_size);
  // The first tuple lies a multiple of a tuple's size into the set. That need not be a power of two.
  const size_t tuple_size = segment_size + (size_t{2} * encoding.address_size);
  out.zeros((tuple_size - ((out.size() - set) % tuple_size)) % tuple_size);
  for (const auto& [range, segment] : ranges) {
    if (range.size != 0) {
      out.fixed(segment, segment_size);
      out.address(range.start, encoding.address_size);
      out.fixed(range.size, encoding.address_size);
    }
  }
  out.zeros(tuple_size);
  out.end_length(start, encoding.offset_size);
}

} // namespace r2rscope::dwarf
