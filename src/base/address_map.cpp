#include "base/address_map.h"

#include <algorithm>
#include <utility>

namespace r2rscope {

AddressMap::AddressMap(uint64_t preferred_base, std::vector<Segment> segments, RvaRange relocations)
    : preferred_base_(preferred_base), relocations_(relocations), segments_(std::move(segments)) {
  std::ranges::stable_sort(segments_, {}, [](const Segment& segment) { return segment.range.rva; });
}

Bytes AddressMap::find(Rva rva) const {
  const auto after = std::ranges::upper_bound(segments_, rva, {}, [](const Segment& each) { return each.range.rva; });
  if (after == segments_.begin()) {
    return {};
  }
  const Segment& segment = *(after - 1);
  return segment.bytes.clip(rva - segment.range.rva, segment.bytes.size());
}

Bytes AddressMap::at(Rva rva, const char* structure) const {
  const Bytes bytes = find(rva);
  if (bytes.empty()) {
    fail(Problem::damaged, structure, " at RVA ", rva, ": the file has no bytes at that address");
  }
  return bytes.as(structure);
}

Bytes AddressMap::at(RvaRange range, const char* structure) const {
  return range.size == 0 ? Bytes().as(structure) : at(range.rva, structure).slice(0, range.size);
}

} // namespace r2rscope
