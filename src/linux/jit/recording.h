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
  /// The JIT's own listing names callees on any runtime, but writing it slows the JIT.
  bool lists_code = true;
};

struct Recording {
  /// As `run_traced` gives it.
  int status = 0;
  Program taken;
  /// The programs that could have been taken, runners aside.
  std::vector<Program> candidates;
};

using SaveCapture = std::function<void(const MadeCapture&)>;

/// Calls `save` while the program still exists. If there is no capture, or `save` throws, the next program to end is
/// tried. If none is left the command still runs to its end, and then this throws.
Recording record_program(RecordingOptions options, const SaveCapture& save);

} // namespace r2rscope
