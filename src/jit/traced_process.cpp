#include "jit/traced_process.h"

#include "base/descriptor.h"
#include "base/escape.h"

#include <fcntl.h>

#ifdef __linux__
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>
#endif

namespace r2rscope {

ProcessMemory::ProcessMemory(int process)
    : file_(std::make_unique<Descriptor>(::open(concat("/proc/", process, "/mem").c_str(), O_RDONLY | O_CLOEXEC),
                                         Problem::input, "cannot read the program's memory")) {}

ProcessMemory::~ProcessMemory() = default;

std::vector<uint8_t> ProcessMemory::read_some(uint64_t address, size_t size) const {
  std::vector<uint8_t> bytes(size);
  const ssize_t count = ::pread(file_->number(), bytes.data(), size, static_cast<off_t>(address));
  bytes.resize(count > 0 ? static_cast<size_t>(count) : 0);
  return bytes;
}

std::vector<uint8_t> ProcessMemory::read(uint64_t address, size_t size) const {
  std::vector<uint8_t> bytes = read_some(address, size);
  if (bytes.size() < size) {
    fail(Problem::damaged, "the program has no memory at ", Hex{address + bytes.size()});
  }
  return bytes;
}

#ifdef __linux__

namespace {

using Clock = std::chrono::steady_clock;

/// How long a program that was asked to end has to do so, before it is inspected as it runs.
constexpr std::chrono::seconds grace{3};
/// The runtime writes its trace every tenth of a second, and not as a signal kills it.
constexpr std::chrono::milliseconds flush_time{300};
constexpr int killed_status = 128;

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
    for (const auto& [name, value] : launch.environment) {
      ::setenv(name.c_str(), value.c_str(), 1); // NOLINT(concurrency-mt-unsafe): a forked child has one thread.
    }
    signals.restore();
    ::execvp(arguments.front(), arguments.data());
    const int error = errno;
    ::send(channel, &error, sizeof error, 0);
  }
  ::_exit(EXIT_FAILURE);
}

class Tracer {
public:
  Tracer(int process, const HeldSignals& signals, const std::function<void(int)>& inspect)
      : process_(process), signals_(signals), inspect_(inspect) {}

  int run(std::optional<std::chrono::milliseconds> duration) {
    if (duration) {
      deadline_ = Clock::now() + *duration;
    }
    for (;;) {
      for (int status = 0; ::waitpid(process_, &status, WNOHANG) > 0;) {
        if (!WIFSTOPPED(status)) {
          const int exit = WIFSIGNALED(status) ? killed_status + WTERMSIG(status) : WEXITSTATUS(status);
          return has_run_out_ && exit == killed_status + SIGTERM ? 0 : exit;
        }
        resume(status);
      }
      if (const std::optional<siginfo_t> signal = signals_.wait(deadline_)) {
        pass_on(*signal);
      } else if (deadline_ && Clock::now() >= *deadline_) {
        meet_deadline();
      }
    }
  }

private:
  void resume(int status) {
    const int event = status >> 16;
    if (event == PTRACE_EVENT_EXIT) {
      inspect_once();
    }
    constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT};
    if (event == 0 && !is_inspected_ && std::ranges::count(ending_signals, WSTOPSIG(status)) > 0) {
      std::this_thread::sleep_for(flush_time);
    }
    // Job control stopped it, and it stays so until job control says otherwise.
    const bool is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    trace(is_suspended ? PTRACE_LISTEN : PTRACE_CONT, process_, event == 0 ? WSTOPSIG(status) : 0);
  }

  void pass_on(const siginfo_t& signal) {
    // The terminal sends its signals to the program too.
    if (signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL) {
      ::kill(process_, signal.si_signo);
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
  const HeldSignals& signals_;
  const std::function<void(int)>& inspect_;
  std::optional<Clock::time_point> deadline_;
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
  if (trace(PTRACE_SEIZE, process, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL) != 0) {
    const std::string reason = std::generic_category().message(errno);
    ours.reset();
    ::waitpid(process, nullptr, 0);
    fail(Problem::unsupported, "the program was not run, since tracing it is not permitted here (ptrace: ", reason,
         "); a container needs ptrace allowed, as by --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be below "
         "2");
  }
  ::send(ends[0], "", 1, MSG_NOSIGNAL);
  const int status = Tracer(process, signals, inspect).run(launch.duration);
  if (int error = 0; ::recv(ends[0], &error, sizeof error, MSG_DONTWAIT) > 0) {
    fail(Problem::usage, "cannot run ", Escaped{launch.command.front()}, ": ", std::generic_category().message(error));
  }
  return status;
}

#else

int run_traced(const Launch& /*launch*/, const std::function<void(int)>& /*inspect*/) {
  fail(Problem::unsupported, "captures are taken on Linux only, though they open anywhere");
}

#endif

} // namespace r2rscope
