#pragma once

#include "base/address_map.h"

#include <array>
#include <cstdint>

namespace r2rscope {

/// The start of a PE file's export table.
struct ExportDirectory {
  std::array<uint32_t, 3> unused;
  Rva file_name;
  uint32_t first_ordinal;
  uint32_t address_count;
  uint32_t name_count;
  Rva addresses;
  Rva names;
  Rva ordinals;
};

} // namespace r2rscope
