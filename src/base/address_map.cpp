#include "base/address_map.h"

#include <algorithm>
#include <utility>

namespace r2rscope {

AddressMap::AddressMap(uint64_t preferred_base, std::vector<Segment> segments, RvaRange relocations)
    : preferred_base_(preferred_base), relocations_(relocations), segments_(std::move(segments)) {
  std::ranges::stable_sort(segments_, {}, [](const Segment& segment) { return segment.range.rva; });
}

const AddressMap::Segment* AddressMap::segment_at(Rva rva) const {
  const auto after = std::ranges::upper_bound(segments_, rva, {}, [](const Segment& each) { return each.range.rva; });
  return after != segments_.begin() && rva - after[-1].range.rva <= after[-1].bytes.size() ? &after[-1] : nullptr;
}

Bytes AddressMap::find(Rva rva) const {
  const Segment* segment = segment_at(rva);
  return segment != nullptr ? segment->bytes.from(rva - segment->range.rva) : Bytes();
}

Bytes AddressMap::at(Rva rva, const char* structure) const {
  const Segment* segment = segment_at(rva);
  if (segment == nullptr || rva - segment->range.rva == segment->bytes.size()) {
    fail(Problem::damaged, structure, " at RVA ", rva, ": the file has no bytes at that address");
  }
  return segment->bytes.from(rva - segment->range.rva).as(structure);
}

Bytes AddressMap::at(RvaRange range, const char* structure) const {
  return range.size == 0 ? Bytes().as(structure) : at(range.rva, structure).slice(0, range.size);
}

} // namespace r2rscope
