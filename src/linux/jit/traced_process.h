#pragma once

// A child that stops as it exits, when its trace is written and its memory is still there. Only Linux can do that.

#include "linux/jit/runtime_settings.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace r2rscope {

struct Launch {
  std::vector<std::string> command;
  /// For the runtime alone, once the process becomes a .NET host.
  std::vector<Setting> settings;
  /// Asked at each system call of its start-up, until it is so: whether the runtime has read the settings.
  std::function<bool()> has_read_settings;
  /// After this long the program is sent SIGTERM.
  std::optional<std::chrono::milliseconds> duration;
};

/// Runs a program with our standard streams, passing on the signals that we are sent. Calls `inspect` with its
/// process id at most once: as it exits, or a few seconds after it was asked to end and has not. Returns its exit
/// status as a shell gives it, or 0 if it ended as `duration` asked. If tracing is not permitted, throws without
/// running it.
int run_traced(const Launch& launch, const std::function<void(int process)>& inspect);

} // namespace r2rscope
