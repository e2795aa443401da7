#pragma once

// The system's side of tracing.

#include <cstdint>

namespace r2rscope {

/// A request whose data is a number. Returns whether it was granted.
bool trace(int request, int thread, long data = 0);

/// From /proc. All zero for a thread that is gone.
struct ThreadStatus {
  int process = 0;
  int parent = 0;
  /// A bit for each signal that is caught or ignored, from 1 up.
  uint64_t handled_signals = 0;

  static ThreadStatus of(int thread);

  bool handles(int signal) const { return ((handled_signals >> (signal - 1)) & 1) != 0; }
};

} // namespace r2rscope
