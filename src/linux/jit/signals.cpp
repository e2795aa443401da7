#include "linux/jit/signals.h"

#include <algorithm>

namespace r2rscope {

namespace {

/// A signal that is sent to a group of processes reaches them all within this.
constexpr std::chrono::milliseconds group_time{100};

} // namespace

HeldSignals::HeldSignals() {
  sigemptyset(&held_);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    sigaddset(&held_, signal);
  }
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  pthread_sigmask(SIG_BLOCK, &held_, &before_);
}

HeldSignals::~HeldSignals() {
  // One that came while the program was ending must not keep us from clearing up.
  while (wait(SignalClock::now())) {
  }
  restore();
}

void HeldSignals::restore() const { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

std::optional<siginfo_t> HeldSignals::wait(std::optional<SignalClock::time_point> deadline) const {
  const std::chrono::nanoseconds left = std::max(deadline.value_or(SignalClock::time_point()) - SignalClock::now(), {});
  const timespec timeout{left.count() / std::nano::den, left.count() % std::nano::den};
  siginfo_t signal{};
  return sigtimedwait(&held_, &signal, deadline ? &timeout : nullptr) > 0 ? std::optional(signal) : std::nullopt;
}

void SignalRelay::note_ours(const siginfo_t& signal) {
  ours_.push_back({signal.si_signo, signal.si_pid, SignalClock::now()});
}

void SignalRelay::note_programs(const siginfo_t& signal, SignalClock::duration held_for) {
  programs_[signal.si_signo] = {signal.si_signo, signal.si_pid, SignalClock::now() + held_for};
}

std::optional<SignalClock::time_point> SignalRelay::next_decision() const {
  return ours_.empty() ? std::nullopt : std::optional(ours_.front().time + group_time);
}

std::vector<int> SignalRelay::take_unshared() {
  std::vector<int> unshared;
  for (; !ours_.empty() && SignalClock::now() >= next_decision(); ours_.pop_front()) {
    const Sent& sent = ours_.front();
    if (const Sent& last = programs_[sent.number]; last.sender != sent.sender || last.time + group_time < sent.time) {
      unshared.push_back(sent.number);
    }
  }
  return unshared;
}

} // namespace r2rscope
