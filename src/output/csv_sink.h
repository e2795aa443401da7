#pragma once

#include "output/sink.h"

namespace r2rscope {

/// Writes a document's one table and nothing else. The columns are headed by their JSON keys.
std::unique_ptr<Sink> make_csv_sink(Output& output);

} // namespace r2rscope
