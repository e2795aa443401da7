#pragma once

#include "sources/r2r/image.h"

#include <vector>

namespace r2rscope {

/// By type, name and parameters, an order that other edits to a program do not change.
void sort_by_name(const Image& image, std::vector<Method>& methods);

} // namespace r2rscope
