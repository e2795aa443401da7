#pragma once

#include "analysis/size/ledger.h"
#include "image/image.h"

namespace r2rscope {

/// The ledger's first owners must be the capture's methods.
void claim_capture(const Image& image, Ledger& ledger);

} // namespace r2rscope
