#pragma once

#include "model/code_source.h"

#include <r2rscope/r2rscope.h>

#include <mutex>

namespace r2rscope::api {

struct Image::State {
  std::unique_ptr<const CodeSource> image;
  std::mutex mutex;
  Diagnostics diagnostics;

  void absorb(Diagnostics& more) {
    image->modules().report_missing(more);
    const std::scoped_lock lock(mutex);
    diagnostics.absorb(more);
  }
};

} // namespace r2rscope::api
