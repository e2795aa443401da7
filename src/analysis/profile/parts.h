#pragma once

#include "analysis/profile/profile.h"

namespace r2rscope {

/// A sample counts for the tier of the code that ran. The GC and the JIT include what they call, short of managed code.
std::vector<Profile::Part> find_parts(const CodeSource& source, const Samples& samples);

} // namespace r2rscope
