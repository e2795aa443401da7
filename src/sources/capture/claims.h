#pragma once

#include "model/size/ledger.h"
#include "sources/r2r/image.h"

namespace r2rscope {

/// The ledger's first owners must be the capture's methods.
void claim_capture(const Image& image, Ledger& ledger);

} // namespace r2rscope
