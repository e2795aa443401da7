#pragma once

// No table lists constants, jump tables or all thunks. They are found from the instructions that refer to them.

#include "analysis/size/bodies.h"
#include "analysis/size/claim_work.h"
#include "base/diagnostics.h"
#include "image/image.h"

#include <span>
#include <vector>

namespace r2rscope {

/// Call it once all that tables locate is claimed, since it looks only for what could explain the rest. It also gives
/// each import cell to the bodies that use it.
void claim_code_targets(const Image& image, std::span<const CodeBody> bodies, std::vector<Lead> leads, unsigned jobs,
                        Ledger& ledger, Diagnostics& diagnostics);

} // namespace r2rscope
