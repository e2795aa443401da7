#pragma once

#include "analysis/search/find_methods.h"

namespace r2rscope {

/// Those with a condition of their own, for which the runtime may reject their code. Only an image has any.
std::vector<Method> find_conditional_methods(const CodeSource& image, const MethodQuery& query,
                                             Diagnostics& diagnostics);

} // namespace r2rscope
