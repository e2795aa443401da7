#pragma once

#include "sources/process/collected_body.h"
#include "sources/process/method_records.h"

namespace r2rscope {

/// Without `trusts_calls`, each inlined call is found in its parent's IL.
void write_body(const CollectedBody& body, bool trusts_calls, MethodRecords& records, CaptureWriter& writer);

} // namespace r2rscope
