#pragma once

#include "analysis/search/select_methods.h"
#include "output/sink.h"

namespace r2rscope {

/// `methods --why`. The sources are images.
void describe_causes(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics);

} // namespace r2rscope
