#pragma once

#include "arch/architecture.h"

namespace r2rscope::wasm {

/// No machine number stands for it: an image is for WebAssembly if it is Webcil.
Target target();

} // namespace r2rscope::wasm
