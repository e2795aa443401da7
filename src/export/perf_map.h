#pragma once

// The `.ni.r2rmap` files that crossgen2 writes with --perfmap, version 1 (its PerfMapWriter.cs).

#include "base/diagnostics.h"
#include "base/output.h"
#include "model/code_source.h"

namespace r2rscope {

void write_perf_map(Output& out, const CodeSource& image, Diagnostics& diagnostics);

} // namespace r2rscope
