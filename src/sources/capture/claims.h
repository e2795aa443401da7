#pragma once

#include "model/size/ledger.h"
#include "sources/capture/captured_code.h"

namespace r2rscope {

/// The ledger's first owners must be the capture's methods.
void claim_capture(const CapturedCode& capture, Ledger& ledger);

} // namespace r2rscope
