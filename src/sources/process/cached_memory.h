#pragma once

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
  void forget() const { pages_.clear(); }

  std::vector<uint8_t> read_some(uint64_t address, size_t size) const override;
  std::vector<ProcessMapping> mappings() const override { return space_.mappings(); }
  std::filesystem::path find_file(std::string_view mapped_path) const override { return space_.find_file(mapped_path); }

private:
  const AddressSpace& space_;
  mutable std::unordered_map<uint64_t, std::vector<uint8_t>> pages_;
};

} // namespace r2rscope
