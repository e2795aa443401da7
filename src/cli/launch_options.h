#pragma once

// What the commands that run a program share.

#include "cli/command.h"
#include "linux/jit/traced_process.h"

#include <span>
#include <string>
#include <vector>

namespace r2rscope::cli {

struct LaunchOptions {
  std::vector<std::string> command;
  std::string process;
  std::string duration;

  Option process_option() {
    return {"--process", "Of several .NET programs, take the one with this number, or this text in its command line",
            &process, "WHICH"};
  }
  Option duration_option() {
    return {"--duration", "End the program with SIGTERM after this long", &duration, "SECONDS"};
  }

  /// Throws for a wrong duration.
  Launch read() const;
};

/// Throws for a report or a capture that could not be written, which should be known before a program has run for an
/// hour.
void check_outputs(const Launch& launch, const std::string& report, const std::string& saved);

/// If there was a choice, says on standard error which program was taken, and what the others were.
void print_choice(const Program& taken, std::span<const Program> candidates);

} // namespace r2rscope::cli
