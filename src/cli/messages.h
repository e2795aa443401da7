#pragma once

// What goes to standard error.

#include "base/diagnostics.h"
#include "base/output.h"
#include "cli/command.h"

#include <chrono>
#include <string_view>

namespace r2rscope::cli {

/// One line, after the program's name. It need not be escaped.
void print_message(std::string_view message);

/// A line for each. Returns `trouble` if there are any, and else `otherwise`.
Exit print_diagnostics(const Diagnostics& diagnostics, Exit otherwise = Exit::done);

/// On a terminal, a line that says how far long work has come, and is gone when this ends.
class ProgressLine {
public:
  /// With `logs`, a standard error that is no terminal gets a message now and then.
  explicit ProgressLine(bool logs = false) : logs_(logs) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine(ProgressLine&&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ProgressLine& operator=(ProgressLine&&) = delete;
  ~ProgressLine();

  void operator()(std::string_view doing, uint64_t done, uint64_t total);

private:
  bool logs_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// Results that share a terminal with a ProgressLine.
class TerminalOutput final : public Output {
public:
  explicit TerminalOutput(Output& terminal) : terminal_(terminal) {}

  void write(std::string_view bytes) override;

private:
  Output& terminal_;
};

} // namespace r2rscope::cli
