#pragma once

#include "analysis/search/method_query.h"
#include "base/diagnostics.h"
#include "model/code_source.h"

#include <span>
#include <vector>

namespace r2rscope {

/// Keeps the methods that pass a test which may throw.
template <class Test>
std::vector<Method> select(std::span<const Method> methods, Diagnostics& diagnostics, const Test& test) {
  std::vector<Method> selected;
  for (const Method& method : methods) {
    diagnostics.attempt([&] {
      if (test(method)) {
        selected.push_back(method);
      }
    });
  }
  return selected;
}

/// Those of `methods` that the query's pattern selects, in their order.
std::vector<Method> match_pattern(const CodeSource& image, std::span<const Method> methods, const MethodQuery& query,
                                  Diagnostics& diagnostics);

} // namespace r2rscope
