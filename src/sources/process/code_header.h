#pragma once

// What the word before a method that the JIT made points to: RealCodeHeader in the runtime's codeman.h.

#include "arch/architecture.h"
#include "sources/process/contract.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct CodeHeader {
  uint64_t debug_info = 0;
  uint64_t clauses = 0;
  uint64_t gc_info = 0;
  uint64_t method = 0;
  /// Runtime functions of the kind that an image has. Their addresses count from a base that only the first one tells.
  std::vector<uint8_t> functions;

  /// None if it cannot be read, or has no functions or more than `function_limit`. The offsets that
  /// `runtime` does not publish are as in .NET 8.
  static std::optional<CodeHeader> read(const MemoryReader& memory, uint64_t address, const ArchitectureTraits& traits,
                                        uint32_t function_limit, const Contract* runtime = nullptr);
};

} // namespace r2rscope
