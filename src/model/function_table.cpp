#include "model/function_table.h"

namespace r2rscope {

std::optional<uint32_t> FunctionTable::find(Rva rva) const {
  const auto after = static_cast<uint32_t>(count_up_to(rva));
  return after > 0 && (*this)[after - 1].code.contains(rva) ? std::optional(after - 1) : std::nullopt;
}

} // namespace r2rscope
