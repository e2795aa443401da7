#include "linux/jit/traced_process.h"

#include "base/escape.h"
#include "linux/jit/process_tree.h"
#include "linux/jit/tracee.h"
#include "os/posix/descriptor.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <future>
#include <utility>

namespace r2rscope {

namespace {

/// How long a program that was asked to end has to do so, before it is inspected as it runs.
constexpr std::chrono::seconds grace{3};
constexpr int killed_status = 128;

/// Waits for the parent's word, and answers only if the program cannot be run.
[[noreturn]] void become_program(const Launch& launch, const HeldSignals& signals, int channel) {
  if (char word = 0; ::read(channel, &word, 1) == 1) {
    std::vector<std::string> command = launch.command;
    std::vector<char*> arguments;
    std::ranges::transform(command, std::back_inserter(arguments), [](std::string& each) { return each.data(); });
    arguments.push_back(nullptr);
    signals.restore();
    if (launch.prints_to_stderr) {
      ::dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    ::execvp(arguments.front(), arguments.data());
    const int error = errno;
    ::send(channel, &error, sizeof error, 0);
  }
  ::_exit(EXIT_FAILURE);
}

/// Waits for the command's end, and brings it about when a signal or the clock says so.
class Supervisor {
public:
  Supervisor(int root, const Launch& launch, const TemporaryFolder& folder, ProgramObserver& observer,
             const HeldSignals& signals)
      : root_(root), launch_(launch), signals_(signals), tree_(root, launch, folder.path(), observer, relay_) {}

  int run() {
    for (;;) {
      handle_stops();
      if (status_ && tree_.programs().empty()) {
        return has_run_out_ && *status_ == killed_status + SIGTERM ? 0 : *status_;
      }
      if (status_ && is_overdue_) {
        tree_.release_programs();
      }
      run_clock();
      std::ranges::for_each(relay_.take_unshared(),
                            [&](int signal) { send(status_ ? tree_.programs() : std::vector{root_}, signal); });
      const std::optional<SignalClock::time_point> decision = relay_.next_decision();
      if (const std::optional<siginfo_t> signal = signals_.wait(decision ? decision : deadline_)) {
        receive(*signal);
      }
      if (deadline_ && SignalClock::now() >= *deadline_) {
        meet_deadline();
      }
    }
  }

private:
  static void send(const std::vector<int>& processes, int signal) {
    std::ranges::for_each(processes, [&](int process) { ::kill(process, signal); });
  }

  void handle_stops() {
    int status = 0;
    for (int thread = 0; (thread = ::waitpid(-1, &status, WNOHANG | __WALL | __WNOTHREAD)) > 0;) {
      if (thread == root_ && !WIFSTOPPED(status)) {
        status_ = WIFSIGNALED(status) ? killed_status + WTERMSIG(status) : WEXITSTATUS(status);
      }
      tree_.handle(thread, status);
    }
  }

  void run_clock() {
    if (!launch_.duration || is_ending_) {
      return;
    }
    if (tree_.is_building()) {
      deadline_.reset();
    } else if (!deadline_) {
      deadline_ = SignalClock::now() + *launch_.duration;
    }
  }

  void receive(const siginfo_t& signal) {
    // The terminal sends its signals to the program too.
    if (signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL) {
      relay_.note_ours(signal);
    }
    if (signal.si_signo == SIGINT || signal.si_signo == SIGTERM) {
      expect_end();
    }
  }

  void expect_end() {
    if (!std::exchange(is_ending_, true)) {
      deadline_ = SignalClock::now() + grace;
      tree_.note_request_to_end();
    }
  }

  void meet_deadline() {
    const std::vector<int> programs = tree_.programs();
    if (!is_ending_) {
      has_run_out_ = true;
      expect_end();
      send(programs.empty() ? std::vector{root_} : programs, SIGTERM);
      return;
    }
    deadline_.reset();
    is_overdue_ = true;
    tree_.inspect_programs();
    // What started the programs has had time to end with them.
    if (has_run_out_ && !status_ && std::ranges::count(programs, root_) == 0) {
      send({root_}, SIGTERM);
    }
  }

  int root_;
  const Launch& launch_;
  const HeldSignals& signals_;
  SignalRelay relay_;
  ProcessTree tree_;
  std::optional<SignalClock::time_point> deadline_;
  /// The root's, once it has ended.
  std::optional<int> status_;
  bool has_run_out_ = false;
  bool is_ending_ = false;
  bool is_overdue_ = false;
};

int start_and_supervise(const Launch& launch, const TemporaryFolder& folder, ProgramObserver& observer,
                        const HeldSignals& signals) {
  constexpr std::string_view starting = "cannot start the program";
  std::array ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  std::optional<Descriptor> ours(std::in_place, ends[0], Problem::input, starting);
  std::optional<Descriptor> theirs(std::in_place, ends[1], Problem::input, starting);
  const int process = ::fork();
  if (process < 0) {
    fail_system_call(Problem::input, starting);
  }
  if (process == 0) {
    ours.reset();
    become_program(launch, signals, ends[1]);
  }
  theirs.reset();
  if (!trace(PTRACE_SEIZE, process, ProcessTree::first_options())) {
    const std::string reason = std::generic_category().message(errno);
    ours.reset();
    ::waitpid(process, nullptr, 0);
    fail(Problem::unsupported, "the program was not run, since tracing it is not permitted here (ptrace: ", reason,
         "); a container needs ptrace allowed, as by --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be below "
         "2");
  }
  ::send(ends[0], "", 1, MSG_NOSIGNAL);
  const int status = Supervisor(process, launch, folder, observer, signals).run();
  if (int error = 0; ::recv(ends[0], &error, sizeof error, MSG_DONTWAIT) > 0) {
    fail(Problem::usage, "cannot run ", Escaped{launch.command.front()}, ": ", std::generic_category().message(error));
  }
  return status;
}

} // namespace

void fail_for_no_program(const Launch& launch) {
  if (!launch.process.empty()) {
    fail(Problem::wrong_input, "the command started no .NET program that matches --process ", Escaped{launch.process});
  }
  fail(Problem::wrong_input, "the command is not a .NET program, and started none but the SDK's own");
}

int run_traced(const Launch& launch, const TemporaryFolder& folder, ProgramObserver& observer) {
  const HeldSignals signals;
  // The end of the tracing thread lets go of whatever lingers, such as build servers, in whatever state it is.
  return std::async(std::launch::async, [&] { return start_and_supervise(launch, folder, observer, signals); }).get();
}

} // namespace r2rscope
