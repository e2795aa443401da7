#pragma once

#include "base/address_map.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

/// Tells in one step that an address is not near any of some ranges.
class AddressFilter {
public:
  /// `ranges` are in order and apart.
  explicit AddressFilter(std::span<const RvaRange> ranges) {
    // An immediate can follow a displacement, which then counts from further on.
    static constexpr uint32_t slack = 4;
    const auto start_of = [](RvaRange range) { return raw(range.rva) - std::min(raw(range.rva), slack); };
    low_ = ranges.empty() ? 0 : start_of(ranges.front());
    for (const RvaRange range : ranges) {
      is_near_.resize(std::min<size_t>(is_near_.size(), (start_of(range) - low_) / grain));
      is_near_.resize((start_of(range) - low_) / grain, 0);
      is_near_.resize(((uint64_t{raw(range.rva)} + range.size - low_) / grain) + 1, 1);
    }
    beyond_ = static_cast<uint32_t>(is_near_.size());
    is_near_.push_back(0);
  }

  /// 0 or 1, so that many can be joined without a branch.
  unsigned may_hold(uint32_t rva) const { return is_near_[std::min((rva - low_) / grain, beyond_)]; }

  bool may_hold_any(RvaRange range) const {
    unsigned found = may_hold(raw(range.end()) - 1);
    for (uint32_t offset = 0; offset < range.size; offset += grain) {
      found |= may_hold(raw(range.rva) + offset);
    }
    return found != 0;
  }

private:
  static constexpr uint32_t grain = 256;

  uint32_t low_ = 0;
  uint32_t beyond_ = 0;
  std::vector<uint8_t> is_near_;
};

/// For code in which an address is 32 bits at any offset: whether one of them, added to `origin`, passes the filter.
/// The origin moves by `step` with each byte.
inline bool holds_address(Bytes code, uint32_t origin, uint32_t step, const AddressFilter& filter) {
  unsigned found = 0;
  for (size_t offset = 0; offset + sizeof(uint32_t) <= code.size(); ++offset, origin += step) {
    uint32_t field = 0;
    std::memcpy(&field, code.data() + offset, sizeof field);
    found |= filter.may_hold(origin + field);
  }
  return found != 0;
}

} // namespace r2rscope
