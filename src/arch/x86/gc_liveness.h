#pragma once

// What the runtime makes of x86 GC info (EnumGcRefsX86 in gc_unwind_x86.inl), in the terms that all targets share.

#include "arch/x86/gc_tables.h"

namespace r2rscope::x86 {

/// Fills all of `info` but its header and size. `blob` is for errors.
void trace_liveness(const GcTables& tables, bool has_funclets, Bytes blob, GcInfo& info);

void describe_gc_header(const GcTables& tables, bool has_funclets, const GcFormat& format,
                        std::vector<Property>& properties);

} // namespace r2rscope::x86
