#pragma once

#include "model/code_source.h"

#include <string>
#include <vector>

namespace r2rscope {

/// For the methods of a capture that have no fully optimised body, a sentence for each reason: which they are, and how
/// to get further.
std::vector<std::string> advise_on_tiers(const CodeSource& capture);

} // namespace r2rscope
