#pragma once

// No table lists constants, jump tables or all thunks. They are found from the instructions that refer to them.

#include "base/diagnostics.h"
#include "sources/r2r/image.h"
#include "sources/r2r/size/bodies.h"
#include "sources/r2r/size/claim_work.h"

#include <span>
#include <vector>

namespace r2rscope {

/// Call it once all that tables locate is claimed, since it looks only for what could explain the rest. It also gives
/// each import cell to the bodies that use it.
void claim_code_targets(const R2rImage& image, std::span<const CodeBody> bodies, std::vector<Lead> leads, unsigned jobs,
                        Ledger& ledger, Diagnostics& diagnostics);

} // namespace r2rscope
