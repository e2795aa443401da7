#include "linux/jit/process_tree.h"

#include "base/diagnostics.h"
#include "linux/jit/tracee.h"
#include "os/files.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

namespace r2rscope {

namespace {

/// .NET starts children with `vfork`, so a plain `fork` is rare enough to watch in every process.
constexpr long usual_options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK;
constexpr long following_options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEVFORK;

int event_of(int status) { return status >> 16; }

bool is_at_system_call(int status) { return WSTOPSIG(status) == (SIGTRAP | 0x80); }

/// The signal that a stopped thread was about to get, or 0.
int signal_of(int status) { return event_of(status) == 0 && !is_at_system_call(status) ? WSTOPSIG(status) : 0; }

bool is_number(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

bool asks_for_crash_dumps(int process) {
  return std::ranges::any_of(read_strings(concat("/proc/", process, "/environ")),
                             [](const std::string& variable) { return variable.ends_with("_DbgEnableMiniDump=1"); });
}

/// The JIT is the last to read its settings, and opens its output before the first method that it compiles can run.
/// So that file is the sign to take them back, and the JIT must have something to write there.
void add_jit_output(std::vector<Setting>& settings, const std::filesystem::path& file) {
  if (std::ranges::count(settings, "DOTNET_JitDisasm", &Setting::first) == 0) {
    settings.emplace_back("DOTNET_JitDisasmSummary", "1");
  }
  settings.emplace_back("DOTNET_JitStdOutFile", file);
}

} // namespace

long ProcessTree::first_options() { return usual_options | following_options | PTRACE_O_EXITKILL; }

ProcessTree::ProcessTree(int root, const Launch& launch, std::filesystem::path folder, ProgramObserver& observer,
                         SignalRelay& relay)
    : root_(root), launch_(launch), folder_(std::move(folder)), observer_(observer), relay_(relay),
      processes_{{root, {}}}, threads_{{root, root}} {}

void ProcessTree::handle(int thread, int status) {
  if (!WIFSTOPPED(status)) {
    forget(thread);
    return;
  }
  if (!threads_.contains(thread) && !adopt(thread)) {
    trace(PTRACE_DETACH, thread, signal_of(status));
    return;
  }
  const int id = threads_.at(thread);
  Process& process = processes_.at(id);
  if (event_of(status) == PTRACE_EVENT_EXEC) {
    on_exec(id, process);
  } else if (event_of(status) == PTRACE_EVENT_FORK || event_of(status) == PTRACE_EVENT_VFORK) {
    wait_for_child(thread);
  } else if (event_of(status) == PTRACE_EVENT_CLONE && process.lent) {
    // The first thread is the runtime's. Watching only from there on spares the host's many system calls.
    process.stops_at_system_calls = true;
  } else if (event_of(status) == PTRACE_EVENT_EXIT && thread == id) {
    on_exit(process);
  } else if (signal_of(status) != 0) {
    on_signal(thread, process);
  } else if (is_at_system_call(status) && thread == id) {
    take_back_settings(id, process);
  }

  if (process.is_leaving) {
    trace(PTRACE_DETACH, thread, signal_of(status));
    forget(thread);
  } else if (event_of(status) == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
    // Job control stopped it, and it stays so until job control says otherwise.
    trace(PTRACE_LISTEN, thread);
  } else {
    trace(process.stops_at_system_calls && thread == id ? PTRACE_SYSCALL : PTRACE_CONT, thread, signal_of(status));
  }
}

/// Until its first stop it has its parent's options, by which it would die with us if the command ended now.
void ProcessTree::wait_for_child(int thread) {
  unsigned long message = 0;
  ::ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &message);
  const auto child = static_cast<int>(message);
  if (int status = 0; child > 0 && !threads_.contains(child) && ::waitpid(child, &status, __WALL) > 0) {
    handle(child, status);
  }
}

void ProcessTree::take_back_settings(int id, Process& process) {
  if (process.lent && process.program && is_plain_file(process.program->jit_output)) {
    const LentSettings& lent = *process.lent;
    succeeds([&] { lent.take_back(); });
    process.lent.reset();
    process.stops_at_system_calls = false;
    trace(PTRACE_SETOPTIONS, id, options_for(id));
  }
}

/// A new thread or process can stop before the one that made it does, so it is the system that says whose it is.
bool ProcessTree::adopt(int thread) {
  const ThreadStatus status = ThreadStatus::of(thread);
  if (status.process == thread) {
    const auto parent = processes_.find(status.parent);
    const bool is_of_program = parent != processes_.end() && parent->second.program;
    processes_[thread] = {.is_followed = !is_of_program || parent->second.is_followed,
                          .forked_by = is_of_program ? status.parent : 0};
  } else if (!processes_.contains(status.process)) {
    return false;
  }
  threads_[thread] = status.process;
  trace(PTRACE_SETOPTIONS, thread, options_for(thread));
  return true;
}

void ProcessTree::forget(int thread) {
  threads_.erase(thread);
  if (processes_.erase(thread) > 0) {
    std::erase_if(threads_, [&](const auto& each) { return each.second == thread; });
  }
}

long ProcessTree::options_for(int thread) const {
  const int id = threads_.at(thread);
  const Process& process = processes_.at(id);
  const bool is_first = thread == id;
  // Among the threads that the runtime starts with is the one that runs createdump for `dotnet-dump collect`.
  const bool sees_threads = process.dumps_crashes || (is_first && process.lent);
  return usual_options | (process.is_followed ? following_options : 0) | (sees_threads ? PTRACE_O_TRACECLONE : 0) |
         (is_first && (process.program || process.is_dumper) ? PTRACE_O_TRACEEXIT : 0) |
         (is_first && (process.program || id == root_) ? PTRACE_O_EXITKILL : 0);
}

void ProcessTree::on_exec(int id, Process& process) {
  std::erase_if(threads_, [&](const auto& each) { return each.second == id && each.first != id; });
  process = {.is_followed = process.is_followed || id == root_, .forked_by = process.forked_by};
  if (repeat_privileged_exec(id)) {
    process.is_leaving = true;
    return;
  }
  const ProcessRole found = role_of(id, id == root_);
  if (found.role == Role::dumper && processes_.contains(process.forked_by)) {
    process.is_dumper = true;
    make_way_for_dumper(process.forked_by);
  } else if (found.role == Role::dumper) {
    make_way_for_dumper(ThreadStatus::of(id).parent);
    process.is_followed = false;
  } else if (process.is_followed && found.role != Role::other) {
    start_program(id, process, found);
  }
  process.is_leaving = !process.is_followed && !process.program && !process.is_dumper && id != root_;
  trace(PTRACE_SETOPTIONS, id, options_for(id));
}

bool ProcessTree::is_chosen(const Program& program, const ProcessRole& found) const {
  const std::string& wanted = launch_.process;
  if (found.role == Role::tool || found.role == Role::compiler) {
    return wanted == found.name;
  }
  if (wanted.empty()) {
    return true;
  }
  return is_number(wanted) ? wanted == concat(program.number) : found.command_line.find(wanted) != std::string::npos;
}

void ProcessTree::start_program(int id, Process& process, const ProcessRole& found) {
  const Program program{.process = id,
                        .number = found.role == Role::program ? ++numbered_ : 0,
                        .label = found.label,
                        .is_runner = found.role == Role::runner,
                        .jit_output = folder_ / concat(id, ".txt")};
  const bool is_wanted = is_chosen(program, found);
  // A number counts the same programs as a run without one does, so their children stay out.
  const bool may_start_wanted = !is_wanted && !is_number(launch_.process) && found.role == Role::program;
  process.is_followed = found.role == Role::tool || found.role == Role::runner || may_start_wanted;
  has_seen_tool_ = has_seen_tool_ || found.role == Role::tool;
  has_seen_program_ = has_seen_program_ || is_wanted;
  std::optional<std::vector<Setting>> settings = is_wanted ? observer_.on_start(program) : std::nullopt;
  if (!settings) {
    return;
  }
  process.program = program;
  process.dumps_crashes = asks_for_crash_dumps(id);
  if (!settings->empty()) {
    add_jit_output(*settings, program.jit_output);
    // It fails only for a process that was killed meanwhile.
    succeeds([&] { process.lent.emplace(id, *settings); });
  }
}

void ProcessTree::on_signal(int thread, const Process& process) {
  constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT};
  siginfo_t signal{};
  ::ptrace(PTRACE_GETSIGINFO, thread, nullptr, &signal);
  const bool is_last = process.program && !process.is_inspected &&
                       std::ranges::count(ending_signals, signal.si_signo) > 0 &&
                       !ThreadStatus::of(thread).handles(signal.si_signo);
  const std::chrono::milliseconds pause = is_last ? launch_.last_moments : std::chrono::milliseconds();
  if (process.program || threads_.at(thread) == root_) {
    relay_.note_programs(signal, pause);
  }
  std::this_thread::sleep_for(pause);
}

void ProcessTree::on_exit(Process& process) {
  if (process.is_dumper) {
    take_up_again(process.forked_by);
  }
  inspect(process);
}

void ProcessTree::inspect(Process& process) {
  if (process.program && !std::exchange(process.is_inspected, true)) {
    observer_.on_end(*process.program);
  }
}

void ProcessTree::note_request_to_end() {
  for (auto& [id, process] : processes_) {
    if (process.program) {
      process.program->asked_to_end = SignalClock::now();
    }
  }
}

std::vector<int> ProcessTree::programs() const {
  std::vector<int> ids;
  for (const auto& [id, process] : processes_) {
    if (process.program) {
      ids.push_back(id);
    }
  }
  return ids;
}

void ProcessTree::inspect_programs() {
  for (const bool runners : {false, true}) {
    for (auto& [id, process] : processes_) {
      if (process.program && process.program->is_runner == runners) {
        inspect(process);
      }
    }
  }
}

void ProcessTree::release_programs() {
  for (const int id : programs()) {
    processes_.at(id).is_leaving = true;
    trace(PTRACE_INTERRUPT, id);
  }
}

/// Linux allows a thread one tracer.
void ProcessTree::make_way_for_dumper(int id) {
  std::erase_if(threads_, [&](const auto& each) {
    const auto& [thread, process] = each;
    if (int status = 0; process == id && trace(PTRACE_INTERRUPT, thread) && ::waitpid(thread, &status, __WALL) > 0) {
      trace(PTRACE_DETACH, thread, signal_of(status));
    }
    return process == id;
  });
}

void ProcessTree::take_up_again(int id) {
  if (!processes_.contains(id)) {
    return;
  }
  for (const std::filesystem::path& task : entries_of(concat("/proc/", id, "/task"))) {
    const int thread = std::stoi(task.filename());
    threads_[thread] = id;
    if (!trace(PTRACE_SEIZE, thread, options_for(thread))) {
      forget(thread);
    }
    if (!processes_.contains(id)) {
      return;
    }
  }
}

} // namespace r2rscope
