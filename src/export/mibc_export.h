// `export --as mibc`: the profiles of captures, and other MIBC files, merged into one.
#pragma once

#include "base/diagnostics.h"

#include <span>
#include <string>

namespace r2rscope {

/// Nothing is written if an input cannot be read whole, since a build would use a partial profile without a word.
void export_mibc(std::span<const std::string> inputs, const std::string& output, Diagnostics& diagnostics);

} // namespace r2rscope
