#include "model/method_table.h"

#include <numeric>
#include <ranges>

namespace r2rscope {

MethodTable::MethodTable(const FunctionTable& functions, std::span<const Method> methods)
    : functions_(functions), methods_(methods.size()), methods_before_(size_t{functions.size()} + 1) {
  for (const Method& method : methods) {
    ++methods_before_[method.function];
  }
  std::partial_sum(methods_before_.begin(), methods_before_.end(), methods_before_.begin());
  for (const Method& method : std::views::reverse(methods)) {
    methods_[--methods_before_[method.function]] = method;
  }
}

std::span<const Method> MethodTable::owners_of(uint32_t function) const {
  const uint32_t hot = functions_.hot_function(function);
  const uint32_t end = hot < functions_.size() ? methods_before_[hot + 1] : 0;
  const uint32_t first = end == 0 ? 0 : methods_before_[methods_[end - 1].function];
  return all().subspan(first, end - first);
}

uint32_t MethodTable::function_limit(const Method& method) const {
  const uint32_t next = methods_before_[method.function + 1];
  return next < methods_.size() ? methods_[next].function : functions_.first_cold();
}

} // namespace r2rscope
