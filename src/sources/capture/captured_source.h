#pragma once

#include "formats/capture/capture.h"
#include "formats/pdb/portable_pdb.h"

#include <vector>

namespace r2rscope {

/// What a capture keeps of a method's lines and locals.
struct CapturedSource {
  /// Writes the documents and names that they refer to.
  static CapturedSource of(const MethodSource& source, CaptureWriter& writer);

  std::vector<CapturedPoint> points;
  std::vector<CapturedLocal> locals;
};

} // namespace r2rscope
