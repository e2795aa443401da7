#include "base/key_index.h"

#include "base/error.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace r2rscope {

uint32_t& KeyIndex::operator[](std::string_view key) {
  if (entries_.size() * 2 >= slots_.size()) {
    grow();
  }
  // Where the stack lies differs from run to run, so an input cannot choose keys that collide.
  static const auto seed = reinterpret_cast<uintptr_t>(&key);
  const auto hash = static_cast<uint32_t>(XXH3_64bits_withSeed(key.data(), key.size(), seed));
  const auto mask = static_cast<uint32_t>(slots_.size() - 1);
  uint32_t at = hash & mask;
  for (; slots_[at].entry != 0; at = (at + 1) & mask) {
    if (Entry& entry = entries_[slots_[at].entry - 1]; slots_[at].hash == hash && keys_.view(entry.key) == key) {
      return entry.value;
    }
  }
  const size_t start = keys_.size();
  if (start + key.size() > UINT32_MAX) {
    fail(Problem::limit, "a table of names is past the limit of 4 GiB");
  }
  keys_ << key;
  entries_.push_back({keys_.since(start), absent, at});
  slots_[at] = {hash, static_cast<uint32_t>(entries_.size())};
  return entries_.back().value;
}

void KeyIndex::clear() {
  for (const Entry& entry : entries_) {
    slots_[entry.slot] = {};
  }
  entries_.clear();
  keys_.clear();
}

void KeyIndex::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::max<size_t>(64, slots_.size() * 4)));
  const auto mask = static_cast<uint32_t>(slots_.size() - 1);
  for (Entry& entry : entries_) {
    const Slot moved = old[entry.slot];
    for (entry.slot = moved.hash & mask; slots_[entry.slot].entry != 0;) {
      entry.slot = (entry.slot + 1) & mask;
    }
    slots_[entry.slot] = moved;
  }
}

} // namespace r2rscope
