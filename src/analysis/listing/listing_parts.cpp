#include "analysis/listing/listing_parts.h"

#include <algorithm>

namespace r2rscope {

ListingParts ListingParts::of(const Listing& listing) {
  const auto is_code = [](const Line& line) { return line.has_bytes() && line.kind != LineKind::data; };
  const auto is_raw = [](const Line& line) { return line.kind == LineKind::raw; };
  const auto follows_notes = [&](const Line& line) { return line.kind == LineKind::label || is_raw(line); };

  const std::span<const Line> lines = listing.lines;
  const auto notes = std::ranges::find_if(lines.rbegin(), lines.rend(), is_code).base();
  const auto data = std::find_if(notes, lines.end(), follows_notes);
  const auto stored = std::find_if(data, lines.end(), is_raw);
  return {{lines.begin(), notes}, {notes, data}, {data, stored}, {stored, lines.end()}};
}

} // namespace r2rscope
