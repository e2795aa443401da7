#pragma once

#include "model/method_body.h"
#include "output/sink.h"

namespace r2rscope {

/// A captured body's inline tree, and its mappings from native offsets to the IL of each inlinee.
void dump_inlines(Sink& sink, const MethodBody& body, bool with_lines);

} // namespace r2rscope
