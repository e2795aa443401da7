#pragma once

// One method's tables. The text keeps R2RDump's wording, which people already read and paste into bug reports.

#include "model/method_body.h"
#include "report/method_reports.h"

namespace r2rscope {

void dump_method(Sink& sink, const MethodSelection::OfImage& part, const MethodBody& body, const DumpOptions& options,
                 Diagnostics& diagnostics);

} // namespace r2rscope
