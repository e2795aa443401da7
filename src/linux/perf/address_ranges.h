#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace r2rscope::perf {

/// Ranges of addresses, of which those that touch are joined.
class AddressRanges {
public:
  void add(uint64_t start, uint64_t end);
  /// The start of the range that holds it.
  std::optional<uint64_t> find(uint64_t address) const;
  /// Ends by starts.
  const std::map<uint64_t, uint64_t>& all() const { return ends_; }

private:
  std::map<uint64_t, uint64_t> ends_;
};

} // namespace r2rscope::perf
