#include "model/samples.h"

#include <algorithm>
#include <cmath>

namespace r2rscope {

Text& operator<<(Text& out, Share share) {
  const long tenths =
      std::lround(1000 * static_cast<double>(share.part) / static_cast<double>(std::max<uint64_t>(share.whole, 1)));
  return out << tenths / 10 << '.' << tenths % 10 << '%';
}

uint64_t BodySamples::between(uint32_t start, uint32_t end) const {
  uint64_t sum = 0;
  for (auto each = by_offset.lower_bound(start); each != by_offset.end() && each->first < end; ++each) {
    sum += each->second;
  }
  return sum;
}

const BodySamples* Samples::of(const Method& body) const {
  const auto found = bodies.find(body.function);
  return found != bodies.end() ? &found->second : nullptr;
}

} // namespace r2rscope
