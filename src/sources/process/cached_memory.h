#pragma once

#include "base/limits.h"
#include "sources/process/address_space.h"

#include <unordered_map>

namespace r2rscope {

/// Reads each page once, since a walk of the runtime's structures takes a few bytes at a time. Not shared between
/// threads.
class CachedMemory final : public AddressSpace {
public:
  /// `space` must outlive it.
  explicit CachedMemory(const AddressSpace& space) : space_(space) {}

  /// A process that runs has changed since.
  void forget() {
    pages_.clear();
    work_ = 0;
  }
  /// Whether so much was read since then that nothing more will be.
  bool is_spent() const { return work_ > limits::memory_work; }

  std::vector<uint8_t> read_some(uint64_t address, size_t size) const override;
  std::vector<ProcessMapping> mappings() const override { return space_.mappings(); }
  std::filesystem::path find_file(std::string_view mapped_path) const override { return space_.find_file(mapped_path); }

private:
  const AddressSpace& space_;
  mutable std::unordered_map<uint64_t, std::vector<uint8_t>> pages_;
  mutable uint64_t work_ = 0;
};

} // namespace r2rscope
