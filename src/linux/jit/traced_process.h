#pragma once

// Runs a command, finds the user's .NET programs among the processes that it starts, and stops each as it starts and
// as it exits, when its memory is still there. Only Linux can do that.

#include "base/interface.h"
#include "linux/jit/runtime_settings.h"
#include "linux/jit/temporary_folder.h"

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

struct Launch {
  std::vector<std::string> command;
  /// Which programs to observe: the one with this number, or those that have this text in their name and arguments, or
  /// the SDK's tool of this name. Empty for all but the children of a program.
  std::string process;
  /// After this long the programs are sent SIGTERM. The time that the SDK takes to build the first does not count.
  std::optional<std::chrono::milliseconds> duration;
  /// How long to hold a signal that is about to kill an observed program.
  std::chrono::milliseconds last_moments{};
  /// Its standard output is our standard error, so that ours can be parsed.
  bool prints_to_stderr = false;
};

struct Program {
  int process = 0;
  /// From 1, in the order that they start. 0 for a runner, and for a tool of the SDK.
  size_t number = 0;
  /// What tells it from the others: its benchmark, or the name of its assembly and its arguments.
  std::string label;
  /// It does its work in children if it can, as with BenchmarkDotNet, so they are the better choice.
  bool is_runner = false;
  /// Where its JIT writes the listing that DOTNET_JitDisasm asks for.
  std::filesystem::path jit_output;
  /// When `duration` ran out, or we were sent SIGINT or SIGTERM.
  std::optional<std::chrono::steady_clock::time_point> asked_to_end;
};

/// Is called on a thread of its own. Other processes of the command may have to wait for it.
class ProgramObserver : public Interface {
public:
  /// The program is stopped just after its exec. Returns the settings to lend its runtime, or nothing to leave it be.
  virtual std::optional<std::vector<Setting>> on_start(const Program& program) = 0;
  /// At most once: as it exits, or a few seconds after it was asked to end and has not.
  virtual void on_end(const Program& program) = 0;
};

/// Runs the command with our standard streams, passing on the signals that we are sent, until it and the programs that
/// are observed have ended. Returns its exit status as a shell gives it, or 0 if it ended as `duration` asked. If
/// tracing is not permitted, throws without running it. What the observer throws kills the programs.
int run_traced(const Launch& launch, const TemporaryFolder& folder, ProgramObserver& observer);

/// For a command that has ended without starting any program to observe.
[[noreturn]] void fail_for_no_program(const Launch& launch);

} // namespace r2rscope
