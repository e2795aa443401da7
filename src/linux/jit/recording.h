#pragma once

// Runs a .NET program under the settings that make a release runtime tell what it compiles, and captures that.

#include "linux/jit/capture_maker.h"
#include "linux/jit/traced_process.h"

#include <functional>

namespace r2rscope {

struct RecordingOptions {
  Launch launch;
  /// One optimised body for each method, the framework's included.
  bool full_opts = false;
  CaptureOptions capture;
};

/// Calls `save` while the program still exists, and returns the status of `run_traced`. If there is no capture, or
/// `save` throws, the program still runs to its end, and then this throws.
int record_program(RecordingOptions options, const std::function<void(const MadeCapture&)>& save);

} // namespace r2rscope
