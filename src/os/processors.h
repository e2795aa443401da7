#pragma once

#include <cstddef>

namespace r2rscope {

/// `jobs`, or for 0 the number of processors that this process may use.
size_t thread_count(unsigned jobs);

} // namespace r2rscope
