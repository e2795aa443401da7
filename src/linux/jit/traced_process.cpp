#include "linux/jit/traced_process.h"

#include "base/escape.h"
#include "os/posix/descriptor.h"

#include <fcntl.h>

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <map>
#include <thread>

namespace r2rscope {

namespace {

using Clock = std::chrono::steady_clock;

/// How long a program that was asked to end has to do so, before it is inspected as it runs.
constexpr std::chrono::seconds grace{3};
/// The runtime writes its trace every tenth of a second, and not as a signal kills it.
constexpr std::chrono::milliseconds flush_time{300};
/// A signal that is sent to a group of processes reaches them all within this.
constexpr std::chrono::milliseconds group_time{100};
constexpr int killed_status = 128;
constexpr long traced_events = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL;

/// Holds back the signals that the loop waits for.
class HeldSignals {
public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      sigaddset(&held_, signal);
    }
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals(HeldSignals&&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  HeldSignals& operator=(HeldSignals&&) = delete;
  ~HeldSignals() {
    // One that came while the program was ending must not keep us from clearing up.
    while (wait(Clock::now())) {
    }
    restore();
  }

  void restore() const { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  std::optional<siginfo_t> wait(std::optional<Clock::time_point> deadline) const {
    const std::chrono::nanoseconds left = std::max(deadline.value_or(Clock::time_point()) - Clock::now(), {});
    const timespec timeout{left.count() / std::nano::den, left.count() % std::nano::den};
    siginfo_t signal{};
    return sigtimedwait(&held_, &signal, deadline ? &timeout : nullptr) > 0 ? std::optional(signal) : std::nullopt;
  }

private:
  sigset_t held_{};
  sigset_t before_{};
};

long trace(int request, int process, long data) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  return ::syscall(SYS_ptrace, long{request}, long{process}, 0L, data);
}

/// Waits for the parent's word, and answers only if the program cannot be run.
[[noreturn]] void become_program(const Launch& launch, const HeldSignals& signals, int channel) {
  if (char word = 0; ::read(channel, &word, 1) == 1) {
    std::vector<std::string> command = launch.command;
    std::vector<char*> arguments;
    std::ranges::transform(command, std::back_inserter(arguments), [](std::string& each) { return each.data(); });
    arguments.push_back(nullptr);
    signals.restore();
    ::execvp(arguments.front(), arguments.data());
    const int error = errno;
    ::send(channel, &error, sizeof error, 0);
  }
  ::_exit(EXIT_FAILURE);
}

/// Tells the signals that were sent to us alone from those that the program was sent too, as by a terminal, `timeout`
/// or a service manager.
class SignalRelay {
public:
  void note_ours(const siginfo_t& signal) { ours_.push_back({signal.si_signo, signal.si_pid, Clock::now()}); }
  void note_programs(const siginfo_t& signal, Clock::duration held_for) {
    programs_[signal.si_signo] = {signal.si_signo, signal.si_pid, Clock::now() + held_for};
  }

  std::optional<Clock::time_point> next_decision() const {
    return ours_.empty() ? std::nullopt : std::optional(ours_.front().time + group_time);
  }

  /// Those of ours that the program has had time to get, and has not.
  std::vector<int> take_unshared() {
    std::vector<int> unshared;
    for (; !ours_.empty() && Clock::now() >= next_decision(); ours_.pop_front()) {
      const Sent& sent = ours_.front();
      if (const Sent& last = programs_[sent.number]; last.sender != sent.sender || last.time + group_time < sent.time) {
        unshared.push_back(sent.number);
      }
    }
    return unshared;
  }

private:
  struct Sent {
    int number = 0;
    int sender = -1;
    Clock::time_point time;
  };

  std::deque<Sent> ours_;
  /// The last of each number.
  std::map<int, Sent> programs_;
};

class Tracer {
public:
  Tracer(int process, const Launch& launch, const HeldSignals& signals, const std::function<void(int)>& inspect)
      : process_(process), launch_(launch), signals_(signals), inspect_(inspect) {}

  int run() {
    if (launch_.duration) {
      deadline_ = Clock::now() + *launch_.duration;
    }
    for (;;) {
      for (int status = 0; ::waitpid(process_, &status, WNOHANG) > 0;) {
        if (!WIFSTOPPED(status)) {
          const int exit = WIFSIGNALED(status) ? killed_status + WTERMSIG(status) : WEXITSTATUS(status);
          return has_run_out_ && exit == killed_status + SIGTERM ? 0 : exit;
        }
        resume(status);
      }
      std::ranges::for_each(relay_.take_unshared(), [&](int signal) { ::kill(process_, signal); });
      const std::optional<Clock::time_point> decision = relay_.next_decision();
      if (const std::optional<siginfo_t> signal = signals_.wait(decision ? decision : deadline_)) {
        receive(*signal);
      } else if (deadline_ && Clock::now() >= *deadline_) {
        meet_deadline();
      }
    }
  }

private:
  void resume(int status) {
    const int event = status >> 16;
    const bool is_system_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    const int signal = event == 0 && !is_system_call ? WSTOPSIG(status) : 0;
    switch (event) {
    case 0: is_system_call ? take_back_settings() : hold_signal(); break;
    case PTRACE_EVENT_EXEC: lend_settings(); break;
    case PTRACE_EVENT_CLONE: release_new_thread(); break;
    case PTRACE_EVENT_EXIT: inspect_once(); break;
    default: break;
    }
    // Job control stopped it, and it stays so until job control says otherwise.
    const bool is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    const int running = stops_at_system_calls_ ? PTRACE_SYSCALL : PTRACE_CONT;
    trace(is_suspended ? PTRACE_LISTEN : running, process_, signal);
  }

  void hold_signal() {
    constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT};
    siginfo_t signal{};
    ::ptrace(PTRACE_GETSIGINFO, process_, nullptr, &signal);
    const bool may_end = !is_inspected_ && std::ranges::count(ending_signals, signal.si_signo) > 0;
    const Clock::duration pause = may_end ? flush_time : Clock::duration();
    relay_.note_programs(signal, pause);
    std::this_thread::sleep_for(pause);
  }

  void lend_settings() {
    lent_.reset();
    stops_at_system_calls_ = false;
    if (is_dotnet_host(process_)) {
      lent_.emplace(process_, launch_.settings);
    }
    trace(PTRACE_SETOPTIONS, process_, traced_events | (lent_ ? PTRACE_O_TRACECLONE : 0));
  }

  void take_back_settings() {
    if (lent_ && launch_.has_read_settings()) {
      lent_->take_back();
      stops_at_system_calls_ = false;
    }
  }

  /// The first thread is the runtime's. Watching only from there on spares the host's many system calls.
  void release_new_thread() {
    stops_at_system_calls_ = true;
    trace(PTRACE_SETOPTIONS, process_, traced_events);
    unsigned long thread = 0;
    ::ptrace(PTRACE_GETEVENTMSG, process_, nullptr, &thread);
    ::waitpid(static_cast<int>(thread), nullptr, __WALL);
    trace(PTRACE_DETACH, static_cast<int>(thread), 0);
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
      deadline_ = Clock::now() + grace;
    }
  }

  void meet_deadline() {
    if (is_ending_) {
      deadline_.reset();
      inspect_once();
    } else {
      has_run_out_ = true;
      ::kill(process_, SIGTERM);
      expect_end();
    }
  }

  void inspect_once() {
    if (!std::exchange(is_inspected_, true)) {
      inspect_(process_);
    }
  }

  int process_;
  const Launch& launch_;
  const HeldSignals& signals_;
  SignalRelay relay_;
  std::optional<LentSettings> lent_;
  const std::function<void(int)>& inspect_;
  std::optional<Clock::time_point> deadline_;
  bool stops_at_system_calls_ = false;
  bool has_run_out_ = false;
  bool is_ending_ = false;
  bool is_inspected_ = false;
};

} // namespace

int run_traced(const Launch& launch, const std::function<void(int)>& inspect) {
  constexpr std::string_view starting = "cannot start the program";
  const HeldSignals signals;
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
  if (trace(PTRACE_SEIZE, process, traced_events) != 0) {
    const std::string reason = std::generic_category().message(errno);
    ours.reset();
    ::waitpid(process, nullptr, 0);
    fail(Problem::unsupported, "the program was not run, since tracing it is not permitted here (ptrace: ", reason,
         "); a container needs ptrace allowed, as by --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be below "
         "2");
  }
  ::send(ends[0], "", 1, MSG_NOSIGNAL);
  const int status = Tracer(process, launch, signals, inspect).run();
  if (int error = 0; ::recv(ends[0], &error, sizeof error, MSG_DONTWAIT) > 0) {
    fail(Problem::usage, "cannot run ", Escaped{launch.command.front()}, ": ", std::generic_category().message(error));
  }
  return status;
}

} // namespace r2rscope
