#pragma once

#include "analysis/startup/cause_finder.h"
#include "sources/process/code_collector.h"

namespace r2rscope {

/// Adds to a capture each compilation of a traced process, with its time and its cause. That is found now, while the
/// process and its images exist.
void write_compilations(CodeCollector& collector, const AddressSpace& process, const StartupFacts& facts,
                        MethodRecords& methods, CaptureWriter& writer);

} // namespace r2rscope
