#pragma once

#include "base/diagnostics.h"
#include "model/size/ledger.h"
#include "sources/r2r/image.h"

namespace r2rscope {

/// All that a ReadyToRun header's sections hold and lead to. The ledger's first owners must be the image's methods.
void claim_image(const R2rImage& image, unsigned jobs, Ledger& ledger, Diagnostics& diagnostics);

/// The sections alone, for a component, or an image whose code cannot be decoded.
void claim_sections(const ImageHeader& header, const SectionTable& table, uint32_t owner, Ledger& ledger,
                    Diagnostics& diagnostics);

} // namespace r2rscope
