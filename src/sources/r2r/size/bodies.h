#pragma once

#include "model/size/ledger.h"
#include "sources/r2r/image.h"

#include <vector>

namespace r2rscope {

/// The runtime functions of the methods that share an entry point.
struct CodeBody {
  /// The first of those methods. None for functions that come before any method's.
  uint32_t owner = Claim::no_owner;
  FunctionRange hot;

  /// No function is visited for two bodies.
  template <class Visit> void for_each_function(const FunctionTable& functions, const Visit& visit) const {
    for (uint32_t index = hot.first; index < hot.end; ++index) {
      visit(index);
    }
    const FunctionRange cold = functions.cold_functions(hot.first);
    for (uint32_t index = cold.first; index < cold.end && functions.hot_function(index) == hot.first; ++index) {
      visit(index);
    }
  }
};

/// Where a cell starts, which is the key of all that is claimed for it.
inline const uint8_t* cell_key(const R2rImage& image, CellIndex cell) {
  return image.addresses().at(image.imports().address(cell), "import cell").data();
}

} // namespace r2rscope
