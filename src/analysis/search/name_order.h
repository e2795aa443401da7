#pragma once

#include "model/code_source.h"

#include <vector>

namespace r2rscope {

/// By type, name and parameters, an order that other edits to a program do not change.
void sort_by_name(const CodeSource& image, std::vector<Method>& methods);

} // namespace r2rscope
