#pragma once

// The traced processes of a command. Shells and the SDK are followed with all their threads, since any may start a
// program. Of a program only the first threads are traced, so that it runs as fast as it would alone.

#include "linux/jit/process_role.h"
#include "linux/jit/signals.h"
#include "linux/jit/traced_process.h"

#include <map>
#include <optional>
#include <vector>

namespace r2rscope {

class ProcessTree {
public:
  /// What the command's own process must be seized with.
  static long first_options();

  ProcessTree(int root, const Launch& launch, std::filesystem::path folder, ProgramObserver& observer,
              SignalRelay& relay);

  /// Takes what waitpid said of a thread, and lets it go on.
  void handle(int thread, int status);

  /// The processes that are observed.
  std::vector<int> programs() const;
  /// Whether the SDK has started and no program has yet.
  bool is_building() const { return has_seen_tool_ && !has_seen_program_; }
  void note_request_to_end();
  /// Calls `on_end` for those that still run.
  void inspect_programs();
  /// They leave `programs` as they stop.
  void release_programs();

private:
  struct Process {
    /// Set if it is observed.
    std::optional<Program> program;
    std::optional<LentSettings> lent;
    /// Whether all its threads and children are traced.
    bool is_followed = true;
    /// With it the runtime runs createdump, from whichever thread crashes.
    bool dumps_crashes = false;
    bool stops_at_system_calls = false;
    bool is_inspected = false;
    bool is_leaving = false;
    /// The program that forked it, which has no other use for `fork` than to run createdump.
    int forked_by = 0;
    bool is_dumper = false;
  };

  void wait_for_child(int thread);
  void take_back_settings(int id, Process& process);
  bool adopt(int thread);
  void forget(int thread);
  long options_for(int thread) const;
  void on_exec(int id, Process& process);
  bool is_chosen(const Program& program, const ProcessRole& found) const;
  void start_program(int id, Process& process, const ProcessRole& found);
  void on_signal(int thread, const Process& process);
  void on_exit(Process& process);
  void inspect(Process& process);
  void make_way_for_dumper(int id);
  void take_up_again(int id);

  int root_;
  const Launch& launch_;
  std::filesystem::path folder_;
  ProgramObserver& observer_;
  SignalRelay& relay_;
  std::map<int, Process> processes_;
  /// The process of each thread that is traced.
  std::map<int, int> threads_;
  size_t numbered_ = 0;
  bool has_seen_tool_ = false;
  bool has_seen_program_ = false;
};

} // namespace r2rscope
