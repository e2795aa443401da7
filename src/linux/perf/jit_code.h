#pragma once

// The code that one process made, and what names it. The runtime buffers its perf map, so that lacks the newest bodies
// until the process ends. Its jitdump has them at once, and then stands in for the map as an ELF file.

#include "linux/perf/address_ranges.h"
#include "linux/perf/records.h"
#include "linux/process/store.h"

#include <filesystem>
#include <map>
#include <optional>

namespace r2rscope::perf {

class JitCode {
public:
  enum class Naming : uint8_t { not_jit_code, no_map, not_listed, listed };

  /// The runtime maps its code heaps again each time that they grow.
  void add_heap(uint64_t start, uint64_t end) { heaps_.add(start, end); }
  const AddressRanges& heaps() const { return heaps_; }
  /// The runtime maps the file, so that a recording tells of it.
  void set_jitdump(std::filesystem::path path) { jitdump_ = std::move(path); }
  /// Call it once all heaps are added.
  void find_names(uint32_t pid, const CompanionStore& store, Diagnostics& diagnostics);

  Naming naming_of(uint64_t address) const;

  /// The file that names the code; none if that is left to the perf map.
  struct StandIn {
    std::string path;
    BuildId id{};
    /// Where each heap is in it, by the heap's address.
    std::map<uint64_t, uint64_t> offsets;

    /// Of an address in a heap.
    uint64_t offset_of(uint64_t address) const;
  };
  const std::optional<StandIn>& stand_in() const { return stand_in_; }

private:
  void read_perf_map(uint32_t pid);
  void read_jitdump(const CompanionStore& store);

  AddressRanges heaps_;
  std::filesystem::path jitdump_;
  bool has_map_ = false;
  AddressRanges listed_;
  std::optional<StandIn> stand_in_;
};

} // namespace r2rscope::perf
