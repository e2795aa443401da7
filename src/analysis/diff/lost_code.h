#pragma once

// Methods and assemblies that are still there, but are precompiled on one side only.

#include "analysis/diff/matching.h"

#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// Joins the methods with native code that found no counterpart to the definitions without that found none. All the
/// instances of a generic method are paired with its one definition.
void match_with_definitions(std::vector<MethodPair>& pairs, std::span<const ComparedImage> images);

struct LostAssembly {
  /// Escaped.
  std::string name;
  /// Into the images: the one of the new side that holds it.
  uint32_t image = 0;
  /// Of the code that it had.
  Measures<int64_t> measures;
};

/// Those that had native code, still have methods, and have native code for none. `differences` may be of some of
/// their methods only.
std::vector<LostAssembly> find_lost_assemblies(std::span<const MethodPair> differences,
                                               std::span<const ComparedImage> images);

} // namespace r2rscope
