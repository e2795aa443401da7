#pragma once

#include "base/property.h"

#include <r2rscope/gc_info.h>

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

/// Every change to the set of live tracked slots, by offset. Between safepoints the format says nothing, so there a
/// change is placed on the first safepoint that shows it. `empty_safepoints` are those that the info omits.
void liveness_changes(const GcInfo& info, std::vector<GcTransition>& changes,
                      std::span<const uint32_t> empty_safepoints = {});

} // namespace r2rscope
