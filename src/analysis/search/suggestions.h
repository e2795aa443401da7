#pragma once

#include "analysis/search/method_query.h"
#include "sources/input/input.h"

#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// Why a query found nothing.
struct NoMatch {
  /// Signatures of methods that match but have no native code.
  std::vector<std::string> not_precompiled;
  /// Not all of those are abstract or part of the runtime.
  bool has_missing_method = false;
  /// Names of precompiled methods, the likeliest first.
  std::vector<std::string> nearest;
};

NoMatch explain_no_match(std::span<const OpenedSource> images, const MethodQuery& query);

} // namespace r2rscope
