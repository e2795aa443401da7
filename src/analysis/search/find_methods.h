#pragma once

#include "analysis/search/method_query.h"
#include "analysis/search/typed_numbers.h"
#include "base/diagnostics.h"
#include "sources/input/input.h"

#include <vector>

namespace r2rscope {

/// In address order.
std::vector<Method> find_methods(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics);

/// The defined methods that match and have no code.
std::vector<Method> find_not_precompiled(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics);

/// The MethodDefs and their async variants that need code and of which the image has none, not even an instance. By
/// module and token. The query's addresses are ignored.
std::vector<Method> find_missing_methods(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics);

} // namespace r2rscope
