#include "os/sudden_end.h"

#include "base/escape.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

namespace r2rscope {

/// Handlers can use no mutex, so the list has a spin lock, which a thread holds only with its signals blocked.
struct WatchList {
  // NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a handler has no argument to find them by.
  static inline std::atomic_flag is_locked;
  static inline Watched* first = nullptr;
  static inline std::string_view prefix;
  static inline int failure_status = 0;
  // NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

  static void lock() {
    while (is_locked.test_and_set(std::memory_order_acquire)) {
      std::this_thread::yield();
    }
  }

  template <class Change> static void edit(const Change& change) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    lock();
    change();
    is_locked.clear(std::memory_order_release);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  static void say(std::string_view subject, std::string_view message) {
    for (const std::string_view part : {prefix, subject, message}) {
      [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, part.data(), part.size());
    }
  }

  /// It keeps the lock, so only one thread ends the run.
  static void end_run(int signal, siginfo_t* cause, void* /*context*/) {
    lock();
    const Watched* lost = nullptr;
    for (const Watched* each = first; each != nullptr; each = each->next_) {
      const uintptr_t offset =
          reinterpret_cast<uintptr_t>(cause->si_addr) - reinterpret_cast<uintptr_t>(each->mapping_.data());
      if (each->mapping_.empty()) {
        ::unlink(each->name_.c_str());
      } else if (signal == SIGBUS && offset < each->mapping_.size()) {
        lost = each;
      }
    }
    if (lost != nullptr) {
      say(lost->name_, ": the file was cut short, or its disk failed, while it was being read; try again once "
                       "nothing is writing it\n");
      ::_exit(failure_status);
    }
    if (signal != SIGPIPE && signal != SIGBUS) {
      say("", "interrupted\n");
    }
    // A shell stops its script only if the signal itself ends us.
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, signal);
    static_cast<void>(std::signal(signal, SIG_DFL));
    pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
    static_cast<void>(std::raise(signal));
    ::_exit(failure_status); // The first process of a container ignores that.
  }
};

void handle_sudden_ends(const char* prefix, int failure_status) {
  WatchList::prefix = prefix;
  WatchList::failure_status = failure_status;
  struct sigaction ending{};
  ending.sa_sigaction = WatchList::end_run;
  ending.sa_flags = SA_SIGINFO;
  sigfillset(&ending.sa_mask);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGBUS}) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    // What nohup ignores stays ignored. A closed pipe always ends the run, and quietly.
    if (inherited.sa_handler != SIG_IGN || signal == SIGPIPE) {
      ::sigaction(signal, &ending, nullptr);
    }
  }
  // Unlike SIG_IGN, this does not pass to the programs that we start.
  static_cast<void>(std::signal(SIGXFSZ, [](int /*signal*/) {}));
}

Watched::Watched(std::string name, Bytes mapping) : name_(std::move(name)), mapping_(mapping) {
  WatchList::edit([&] {
    next_ = std::exchange(WatchList::first, this);
    if (next_ != nullptr) {
      next_->previous_ = this;
    }
  });
}

Watched::~Watched() {
  WatchList::edit([&] {
    (previous_ != nullptr ? previous_->next_ : WatchList::first) = next_;
    if (next_ != nullptr) {
      next_->previous_ = previous_;
    }
  });
}

TemporaryName::~TemporaryName() { ::unlink(c_str()); }

FileMapping::FileMapping(std::string_view path, Bytes mapping) : Watched(concat(Escaped{path}), mapping) {}

FileMapping::~FileMapping() {
  ::munmap(const_cast<uint8_t*>(mapping().data()), mapping().size()); // NOLINT(cppcoreguidelines-pro-type-const-cast)
}

} // namespace r2rscope
