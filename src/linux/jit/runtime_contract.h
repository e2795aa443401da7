#pragma once

// The layout of the runtime's own structures, as it publishes them (its docs/design/datacontracts).

#include "os/process_memory.h"

#include <map>
#include <string>

namespace r2rscope {

class RuntimeContract {
public:
  /// Throws if the process has no runtime that publishes one. The memory must outlive it.
  RuntimeContract(int process, const ProcessMemory& memory);

  /// `method` is the address of a MethodDesc.
  bool is_async_variant(uint64_t method) const;

private:
  /// That of the field `!` is the type's size.
  uint64_t offset(std::string_view type, std::string_view field) const;

  const ProcessMemory& memory_;
  std::map<std::string, uint64_t> numbers_;
};

} // namespace r2rscope
