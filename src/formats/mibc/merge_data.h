#pragma once

#include "formats/mibc/mibc.h"

namespace r2rscope {

/// Adds what another run says of the same method. Counts add up and histograms are joined. If the runs have different
/// records, as when the JIT instrumented them differently, those of the busier run are kept.
void merge_data(MibcData& total, MibcData more);

} // namespace r2rscope
