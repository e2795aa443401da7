#pragma once

// Import thunks have no runtime function, and no table lists them all. crossgen2 puts them in one section. The older
// compiler gives that section only the thunks of method calls, and puts the helpers' before it.

#include "base/diagnostics.h"
#include "sources/r2r/image.h"
#include "sources/r2r/image_references.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

/// Tells whether the code at an address is a thunk. Not shared between threads.
class ThunkReader {
public:
  struct Thunk {
    /// Up to the end of its jump.
    uint32_t size = 0;
    /// The cell that its code mentions.
    CellIndex cell;
  };

  explicit ThunkReader(const R2rImage& image) : image_(image), references_(image) {}

  std::optional<Thunk> read(Rva rva);
  /// As much of the range as the file has. Lasts until the next call of either.
  const Disassembler& decode(RvaRange range);

private:
  const R2rImage& image_;
  ImageReferences references_;
  std::unique_ptr<Disassembler> code_;
};

/// All that import cells, unwind info or code refer to. By address; no two overlap, and none overlaps a function.
std::vector<ImportThunk> find_thunks(const R2rImage& image, Diagnostics& diagnostics);

} // namespace r2rscope
