#include "base/ordered_map.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace r2rscope {

Schedule::Schedule(size_t pieces, size_t threads, size_t slots)
    : pieces_(pieces), workers_(std::max<size_t>(1, std::min(pieces, threads))), slots_(std::max(slots, workers_ * 3)) {
}

void Schedule::run(const std::function<void(size_t, size_t)>& produce,
                   const std::function<void(size_t)>& consume) const {
  std::mutex mutex;
  std::condition_variable slot_freed;
  std::vector<bool> ready(slots());
  size_t started = 0;
  size_t consumed = 0;
  std::exception_ptr failure;

  const auto take_turns = [&](size_t worker) {
    std::unique_lock lock(mutex);
    while (true) {
      slot_freed.wait(lock, [&] { return failure || started == pieces_ || started - consumed < slots(); });
      if (failure || started == pieces_) {
        return;
      }
      const size_t piece = started++;
      lock.unlock();
      produce(piece, worker);
      lock.lock();
      ready[piece % slots()] = true;
      // Whoever clears the oldest piece's flag is the only consumer until `consumed` moves on.
      for (size_t slot = consumed % slots(); ready[slot] && !failure; slot = ++consumed % slots()) {
        ready[slot] = false;
        const size_t oldest = consumed;
        lock.unlock();
        consume(oldest);
        lock.lock();
        slot_freed.notify_all();
      }
    }
  };
  const auto work = [&](size_t worker) {
    try {
      take_turns(worker);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failure = failure ? failure : std::current_exception();
      slot_freed.notify_all();
    }
  };

  {
    std::vector<std::jthread> helpers;
    helpers.reserve(workers_);
    for (size_t worker = 1; worker < workers_; ++worker) {
      helpers.emplace_back(work, worker);
    }
    work(0);
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

} // namespace r2rscope
