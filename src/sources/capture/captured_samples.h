#pragma once

#include "model/samples.h"
#include "sources/capture/captured_code.h"

namespace r2rscope {

/// Throws if the record is damaged. A place in a body that could not be read becomes an unknown symbol.
Samples read_samples(const CapturedCode& capture, const CapturedProfile& profile);

} // namespace r2rscope
