// What a process that we did not start holds now, or held when it was dumped.
#pragma once

#include "linux/jit/capture_maker.h"

#include <string>

namespace r2rscope {

struct SnapshotRequest {
  /// One of these two is set.
  unsigned process = 0;
  std::string core;
  /// Where the root folder of the dump's machine or container can be read, or empty.
  std::string root;

  bool is_given() const { return process != 0 || !core.empty(); }
};

/// Throws, naming the process or the file, if there is nothing to capture.
MadeCapture capture_snapshot(const SnapshotRequest& request, const CaptureOptions& options);

} // namespace r2rscope
