#include "model/method_table.h"

#include <numeric>
#include <utility>

namespace r2rscope {

MethodTable::MethodTable(const FunctionTable& functions, std::vector<Method> methods)
    : functions_(functions), methods_(std::move(methods)), methods_before_(size_t{functions.size()} + 1) {
  for (const Method& method : methods_) {
    ++methods_before_[method.function];
  }
  std::partial_sum(methods_before_.begin(), methods_before_.end(), methods_before_.begin());
  // In place, since the fresh pages of a second table would take a tenth of the time of listing one method.
  std::vector<uint32_t> places(methods_.size());
  for (size_t index = methods_.size(); index-- > 0;) {
    places[index] = --methods_before_[methods_[index].function];
  }
  for (size_t index = 0; index < methods_.size(); ++index) {
    for (uint32_t& place = places[index]; place != index; std::swap(place, places[place])) {
      std::swap(methods_[index], methods_[place]);
    }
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
