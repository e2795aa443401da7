#pragma once

#include "model/size/ledger.h"
#include "sources/r2r/image.h"

namespace r2rscope {

/// What a Webcil file has in place of a PE file's headers, and all of its module but the functions.
void claim_webcil_envelope(Ledger& ledger);

/// What is left once the methods have their code: the module's other functions, and the records that lead to them.
void claim_wasm_thunks(const R2rImage& image, Ledger& ledger);
/// The first of those alone, for an assembly. Nothing if the file is no module.
void claim_other_wasm_functions(Ledger& ledger);

} // namespace r2rscope
