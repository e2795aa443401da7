// What instrumented code counted, which the runtime reports as it shuts down (its pgo.cpp and eventtrace.cpp).
#pragma once

#include "formats/nettrace/nettrace.h"
#include "formats/r2r/codec/pgo.h"

#include <map>

namespace r2rscope {

/// By the method's handle. Types and methods in the records are handles too, and the trace's events describe them.
using Instrumentation = std::multimap<uint64_t, std::vector<PgoRecord>>;

/// Damaged data is left out.
Instrumentation read_instrumentation(const Nettrace& trace);

} // namespace r2rscope
