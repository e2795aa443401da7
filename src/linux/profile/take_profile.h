#pragma once

// The requests of `profile`.

#include "linux/jit/traced_process.h"

#include <filesystem>
#include <functional>
#include <vector>

namespace r2rscope {

struct TakenProfile {
  std::vector<uint8_t> capture;
  /// Where the process has its assemblies, which the capture does not say.
  std::vector<std::filesystem::path> folders;
};

struct ProfiledCommand {
  /// As `run_traced` gives it.
  int status = 0;
  Program taken;
  std::vector<Program> candidates;
};

using UseProfile = std::function<void(TakenProfile)>;

/// Profiles the first of a command's programs to end. Calls `use` once the command has ended, or at once for a program
/// that goes on after it was asked to end. If profiling is not allowed, throws without running the command.
ProfiledCommand profile_command(const Launch& launch, uint32_t frequency, const UseProfile& use);

/// Goes on until the time is up, the process ends, or we are asked to end. Calls `on_start` once it is sampling.
TakenProfile profile_process(int process, std::optional<std::chrono::milliseconds> duration, uint32_t frequency,
                             const std::function<void()>& on_start);

} // namespace r2rscope
