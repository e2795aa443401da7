#pragma once

#include "model/size/ledger.h"
#include "sources/r2r/image_header.h"

namespace r2rscope {

/// Claims the records that nothing points to, which are known by their contents where nothing else lies.
void claim_leftovers(const ImageHeader& header, Ledger& ledger);

} // namespace r2rscope
