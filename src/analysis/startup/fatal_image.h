#pragma once

#include "model/code_source.h"

#include <string>

namespace r2rscope {

/// The runtime ends a process, and does not fall back on the JIT, if a composite is missing or one of its assemblies is
/// another build. Says which, if the files that the process mapped show that. Escaped, and with no folder's name.
std::string find_fatal_image(const OpenOptions& mapped);

} // namespace r2rscope
