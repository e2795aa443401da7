#pragma once

// Standing between a program and those who signal it.

#include <chrono>
#include <csignal>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace r2rscope {

using SignalClock = std::chrono::steady_clock;

/// Holds back SIGCHLD and the signals that are meant for the program, in this thread and those that it starts.
class HeldSignals {
public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals(HeldSignals&&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  HeldSignals& operator=(HeldSignals&&) = delete;
  ~HeldSignals();

  void restore() const;
  std::optional<siginfo_t> wait(std::optional<SignalClock::time_point> deadline) const;

private:
  sigset_t held_{};
  sigset_t before_{};
};

/// Tells the signals that were sent to us alone from those that the program was sent too, as by a terminal, `timeout`
/// or a service manager.
class SignalRelay {
public:
  void note_ours(const siginfo_t& signal);
  void note_programs(const siginfo_t& signal, SignalClock::duration held_for);
  std::optional<SignalClock::time_point> next_decision() const;
  /// Those of ours that the program has had time to get, and has not.
  std::vector<int> take_unshared();

private:
  struct Sent {
    int number = 0;
    int sender = -1;
    SignalClock::time_point time;
  };

  std::deque<Sent> ours_;
  /// The last of each number.
  std::map<int, Sent> programs_;
};

} // namespace r2rscope
