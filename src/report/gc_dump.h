#pragma once

#include "arch/architecture.h"
#include "image/method_body.h"
#include "output/sink.h"

namespace r2rscope {

/// The `gc` member of a method.
void dump_gc_info(Sink& sink, const MethodBody& body, const Architecture& architecture, bool raw);

} // namespace r2rscope
