#pragma once

#include "arch/x86/gc_codes.h"
#include "base/writers.h"

namespace r2rscope::x86 {

/// Writes the number of a common header, and the codes that turn it into `header`. Many sequences would do; this is
/// the one that the JIT's gcencode.cpp picks.
void write_short_header(ByteWriter& out, const ShortHeader& header, const GcFormat& format);

} // namespace r2rscope::x86
