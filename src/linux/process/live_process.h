#pragma once

#include "os/process_memory.h"
#include "sources/process/address_space.h"

namespace r2rscope {

/// The mappings of files in /proc/PID/maps, or in what gdb prints for `info proc mappings`.
std::vector<ProcessMapping> parse_mappings(std::string_view text);

/// A process that runs, also in a container. Reading it neither stops it nor changes it.
class LiveProcess final : public AddressSpace {
public:
  /// Throws, and says what to change, if we may not read its memory.
  explicit LiveProcess(int process);

  std::vector<uint8_t> read_some(uint64_t address, size_t size) const override {
    return memory_.read_some(address, size);
  }
  /// None once it has ended.
  std::vector<ProcessMapping> mappings() const override;
  std::filesystem::path find_file(std::string_view mapped_path) const override;

private:
  std::string folder_;
  ProcessMemory memory_;
  /// Empty if it is ours too, so that its files can still be found once it has ended.
  std::filesystem::path root_;
};

} // namespace r2rscope
