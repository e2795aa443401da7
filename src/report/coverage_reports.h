#pragma once

// The methods that the JIT will compile, and those that it may.

#include "report/method_reports.h"

namespace r2rscope {

/// The selection holds MethodDefs that have no code.
void describe_missing_methods(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics);
/// The selection holds methods that have conditions.
void describe_conditional_methods(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics);

} // namespace r2rscope
