#pragma once

// The image-wide tables, each against itself and the file.

#include "analysis/verify/finding.h"
#include "sources/r2r/image.h"

#include <vector>

namespace r2rscope {

/// That tables lie in the file and apart, and are sorted where the runtime searches them.
void check_tables(const CodeSource& image, Findings& findings);
/// `is_owned` says which runtime functions are part of some method.
void check_owners(const CodeSource& image, const std::vector<bool>& is_owned, Findings& findings);

} // namespace r2rscope
