#pragma once

#include "base/text.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Numbers by byte string, for inner loops: it allocates nothing for a key, and clearing keeps its memory.
class KeyIndex {
public:
  static constexpr uint32_t absent = UINT32_MAX;

  /// `absent` for a new key. The reference lasts until the next call.
  uint32_t& operator[](std::string_view key);
  void clear();

private:
  struct Entry {
    TextSpan key;
    uint32_t value = absent;
    /// Where it is in `slots_`.
    uint32_t slot = 0;
  };

  struct Slot {
    uint32_t hash = 0;
    /// An index into `entries_`, plus one.
    uint32_t entry = 0;
  };

  void grow();

  Text keys_;
  std::vector<Entry> entries_;
  std::vector<Slot> slots_;
};

} // namespace r2rscope
