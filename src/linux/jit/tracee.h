#pragma once

// The system's side of tracing.

#include "base/writers.h"
#include "os/process_memory.h"

#include <sys/user.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace r2rscope {

/// A request whose data is a number. Returns whether it was granted.
bool trace(int request, int thread, long data = 0);

/// Of a stopped thread. Both throw if it is gone.
user_regs_struct registers_of(int thread);
void set_registers(int thread, user_regs_struct registers);

/// What a new program finds at its stack pointer (the System V ABI's "Initial Stack and Register State").
struct InitialStack {
  /// The count comes first. Each list has its terminator.
  std::vector<uint64_t> arguments;
  std::vector<uint64_t> variables;
  std::vector<uint64_t> auxiliary;

  InitialStack(const ProcessMemory& memory, uint64_t address);

  /// 0 if there is none of that kind.
  uint64_t auxiliary_value(uint64_t kind) const;
  ByteWriter encode() const;
};

/// Linux runs a set-user-ID program, such as sudo, without its privileges if it is traced. For a process that is
/// stopped after such an exec, this arranges that it does the exec again once it is let go, and returns true.
bool repeat_privileged_exec(int process);

/// Those of a file such as /proc/PID/cmdline. None if the process is gone.
std::vector<std::string> read_strings(const std::filesystem::path& file);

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
