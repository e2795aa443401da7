#pragma once

#include "base/bytes.h"

#include <memory>
#include <vector>

namespace r2rscope {

class Descriptor;

/// Of a process that we may trace.
class ProcessMemory {
public:
  enum class Access : uint8_t { read, write };

  explicit ProcessMemory(int process, Access access = Access::read);

  /// As much of the range as is mapped.
  std::vector<uint8_t> read_some(uint64_t address, size_t size) const;
  /// Throws unless all of it is.
  std::vector<uint8_t> read(uint64_t address, size_t size) const;
  template <class Value> Value read(uint64_t address) const {
    return Bytes(read(address, sizeof(Value))).read<Value>(0);
  }
  void write(uint64_t address, std::string_view bytes) const;

private:
  std::shared_ptr<const Descriptor> file_;
};

} // namespace r2rscope
