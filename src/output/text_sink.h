#pragma once

#include "output/sink.h"

namespace r2rscope {

std::unique_ptr<Sink> make_text_sink(Output& output, const SinkOptions& options);

} // namespace r2rscope
