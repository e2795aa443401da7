#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace r2rscope::arm {

/// Finds the form of an instruction from its bits. A flat table, since this is asked once for every instruction.
class FormCache {
public:
  static constexpr uint32_t missing = UINT32_MAX;

  /// The place for the form of `key`, which holds `missing` the first time. It lasts until the next call.
  uint32_t& operator[](uint64_t key) {
    Entry* entry = &find(key);
    if (entry->form == missing) [[unlikely]] {
      if (++used_ * 2 > entries_.size()) {
        grow();
        entry = &find(key);
      }
      entry->key = key;
    }
    return entry->form;
  }

private:
  struct Entry {
    uint64_t key = 0;
    uint32_t form = missing;
  };

  Entry& find(uint64_t key) {
    for (size_t slot = (key * 0x9e3779b97f4a7c15) >> 40;; ++slot) {
      if (Entry& entry = entries_[slot & (entries_.size() - 1)]; entry.key == key || entry.form == missing) {
        return entry;
      }
    }
  }

  void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(entries_.size() * 4))) {
      if (entry.form != missing) {
        find(entry.key) = entry;
      }
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(256);
  size_t used_ = 0;
};

} // namespace r2rscope::arm
