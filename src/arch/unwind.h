#pragma once

#include "base/address_map.h"
#include "base/property.h"

#include <r2rscope/unwind.h>

#include <cstdint>
#include <optional>

namespace r2rscope {

/// As much of an Unwind as finding what follows it needs.
struct UnwindExtent {
  uint32_t size = 0;
  std::optional<Rva> personality;
};

/// An entry of the RuntimeFunctions section.
struct FunctionEntry {
  RvaRange code;
  Rva unwind{};
};

} // namespace r2rscope
