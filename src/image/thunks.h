#pragma once

// Import thunks have no runtime function, and no table lists them all. crossgen2 puts them in one section. The older
// compiler gives that section only the thunks of method calls, and puts the helpers' before it.

#include "base/diagnostics.h"
#include "image/image.h"

#include <string>
#include <vector>

namespace r2rscope {

struct ImportThunk {
  /// Up to the end of its jump.
  RvaRange code;
  /// Escaped, and unlike that of any other thunk.
  std::string name;
};

/// All that import cells, unwind info or code refer to. By address; no two overlap, and none overlaps a function.
std::vector<ImportThunk> find_thunks(const Image& image, Diagnostics& diagnostics);

} // namespace r2rscope
