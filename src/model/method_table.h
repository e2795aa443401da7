#pragma once

// Every method that a source has code for.

#include "model/function_table.h"
#include "model/method.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

class MethodTable {
public:
  /// The functions must outlive it, and hold the first function of each method.
  MethodTable(const FunctionTable& functions, std::vector<Method> methods);

  /// By address. Several methods can share one body.
  std::span<const Method> all() const { return methods_; }
  /// Those that own a runtime function.
  std::span<const Method> owners_of(uint32_t function) const;
  /// Those whose code follows a method's.
  std::span<const Method> after(const Method& method) const {
    return all().subspan(method.function < functions_.size() ? methods_before_[method.function + 1] : methods_.size());
  }
  /// A method's hot functions end here at the latest: at the next method's.
  uint32_t function_limit(const Method& method) const;

private:
  const FunctionTable& functions_;
  std::vector<Method> methods_;
  /// For each function, and one past the last, how many methods start before it.
  std::vector<uint32_t> methods_before_;
};

} // namespace r2rscope
