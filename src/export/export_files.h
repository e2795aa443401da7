#pragma once

// The request of `export`, whose result is the files that it writes.

#include "base/progress.h"
#include "export/source_exporter.h"

#include <string>
#include <vector>

namespace r2rscope {

struct ExportRequest {
  /// Images, bundles, and folders to search. At least one.
  std::vector<std::string> paths;
  /// A file, or `-`; a folder if there may be several images.
  std::string output;
  /// Of bundles, only these are exported.
  std::vector<std::string> members;
  OpenOptions open;
  ExportOptions options;
  Progress progress;
};

/// A file that cannot be exported is a diagnostic, and so is finding no image.
void export_files(const ExportRequest& request, Diagnostics& diagnostics);

} // namespace r2rscope
