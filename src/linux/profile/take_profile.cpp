#include "linux/profile/take_profile.h"

#include "linux/profile/profiler.h"

#include <csignal>
#include <fstream>

namespace r2rscope {
namespace {

using Clock = std::chrono::steady_clock;

/// The letter that /proc/PID/stat has for it; `X` if it is gone.
char state_of(int process) {
  std::string line;
  std::getline(std::ifstream(concat("/proc/", process, "/stat")), line, '\0');
  const size_t name_end = line.rfind(") ");
  return name_end != std::string::npos ? line[name_end + 2] : 'X';
}

bool has_ended(int process) { return std::string_view("ZX").find(state_of(process)) != std::string_view::npos; }

/// /proc has a folder for each thread too, but samples name their process.
void require_process(int process) {
  std::ifstream status(concat("/proc/", process, "/status"));
  std::string word;
  while (status >> word && word != "Tgid:") {
  }
  if (int owner = 0; status >> owner && owner != process) {
    fail(Problem::usage, process, " is a thread; its process is ", owner);
  }
}

class ProfilingObserver final : public ProgramObserver {
public:
  ProfilingObserver(uint32_t frequency, const UseProfile& use) : frequency_(frequency), use_(use) {}

  std::optional<std::vector<Setting>> on_start(const Program& program) override {
    if (!program.is_runner) {
      result_.candidates.push_back(program);
    }
    if (is_taken_ || !attempt([&] { profilers_.try_emplace(program.process, program.process, frequency_); })) {
      return std::nullopt;
    }
    return std::vector<Setting>{{"DOTNET_RichDebugInfo", "1"}};
  }

  void on_end(const Program& program) override {
    const auto profiler = profilers_.extract(program.process);
    if (profiler && attempt([&] { unused_ = profiler.mapped().finish(); })) {
      is_taken_ = true;
      result_.taken = program;
      profilers_.clear();
      failure_ = nullptr;
      if (state_of(program.process) != 't') { // It is not stopped at its exit.
        attempt([&] { use_once(); });
      }
    }
  }

  ProfiledCommand finish(int status, const Launch& launch) {
    try {
      // One that is killed may not stop at its exit.
      while (!profilers_.empty()) {
        on_end({profilers_.begin()->first});
      }
      if (failure_) {
        std::rethrow_exception(failure_);
      }
      if (!is_taken_) {
        fail_for_no_program(launch);
      }
    } catch (const Error& error) {
      fail(error.problem(), "there is no profile: ", error.what(), " (its exit status was ", status, ')');
    }
    use_once();
    result_.status = status;
    return std::move(result_);
  }

private:
  /// Nothing that goes wrong here may end the program.
  template <class Work> bool attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      return false;
    }
  }

  void use_once() {
    if (std::optional<TakenProfile> profile = std::exchange(unused_, std::nullopt)) {
      use_(std::move(*profile));
    }
  }

  uint32_t frequency_;
  const UseProfile& use_;
  /// By process.
  std::map<int, Profiler> profilers_;
  ProfiledCommand result_;
  std::optional<TakenProfile> unused_;
  std::exception_ptr failure_;
  bool is_taken_ = false;
};

/// While it lasts, Ctrl-C and its like only end `wait`.
class EndRequests {
public:
  EndRequests() {
    sigemptyset(&held_);
    for (const int signal : {SIGINT, SIGTERM}) {
      sigaddset(&held_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  EndRequests(const EndRequests&) = delete;
  EndRequests(EndRequests&&) = delete;
  EndRequests& operator=(const EndRequests&) = delete;
  EndRequests& operator=(EndRequests&&) = delete;
  ~EndRequests() {
    // `timeout` sends its signal twice.
    while (wait({})) {
    }
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  /// Whether one came within this time, which is less than a second.
  bool wait(std::chrono::nanoseconds time) const {
    const timespec timeout{0, time.count()};
    return sigtimedwait(&held_, nullptr, &timeout) > 0;
  }

private:
  sigset_t held_{};
  sigset_t before_{};
};

} // namespace

ProfiledCommand profile_command(const Launch& launch, uint32_t frequency, const UseProfile& use) {
  Sampler::require_permission(frequency);
  const TemporaryFolder folder;
  ProfilingObserver observer(frequency, use);
  return observer.finish(run_traced(launch, folder, observer), launch);
}

TakenProfile profile_process(int process, std::optional<std::chrono::milliseconds> duration, uint32_t frequency,
                             const std::function<void()>& on_start) {
  constexpr std::chrono::milliseconds step{100};
  require_process(process);
  const EndRequests requests;
  Profiler profiler(process, frequency);
  const Clock::time_point start = Clock::now();
  // A process that has just started needs a moment to load its runtime.
  while (Clock::now() < start + std::chrono::seconds(1) && !succeeds([&] { profiler.require_runtime(); })) {
    std::this_thread::sleep_for(step);
  }
  profiler.require_runtime();
  on_start();

  const Clock::time_point end = duration ? start + *duration : Clock::time_point::max();
  while (Clock::now() < end && !has_ended(process) &&
         !requests.wait(std::clamp<Clock::duration>(end - Clock::now(), {}, step))) {
  }
  return profiler.finish();
}

} // namespace r2rscope
