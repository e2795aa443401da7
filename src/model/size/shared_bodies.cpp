#include "model/size/shared_bodies.h"

namespace r2rscope {

void share_bodies(const MethodTable& table, std::span<SizeOwner> owners) {
  const std::span<const Method> methods = table.all();
  for (size_t first = 0, count = 0; first < methods.size(); first += count) {
    for (count = 1; first + count < methods.size() && methods[first + count].function == methods[first].function;) {
      ++count;
    }
    for (const Part part :
         {Part::code, Part::constants, Part::unwind, Part::gc, Part::debug, Part::exceptions, Part::imports}) {
      const uint64_t whole = owners[first].sizes[part];
      for (size_t index = 0; count > 1 && index < count; ++index) {
        owners[first + index].sizes[part] = share_of(whole, index, count);
      }
    }
  }
}

} // namespace r2rscope
