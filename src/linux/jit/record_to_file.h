#pragma once

// The request of `jit`.

#include "linux/jit/recording.h"

#include <functional>
#include <string>

namespace r2rscope {

struct RecordingRequest {
  RecordingOptions options;
  /// The capture to write.
  std::string output;
};

/// Calls `on_saved` once the file is whole, while the program still exists. Otherwise as `record_program`.
Recording record_to_file(const RecordingRequest& request, const SaveCapture& on_saved);

} // namespace r2rscope
