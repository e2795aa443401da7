#pragma once

// The one parallel loop: numbered pieces of work are done on several threads, and their results taken in order.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace r2rscope {

class Schedule {
public:
  /// Few results wait to be taken. Pieces that differ much in cost need more `slots`, or the workers would wait behind
  /// a slow one.
  Schedule(size_t pieces, size_t threads, size_t slots = 0);

  size_t workers() const { return workers_; }
  size_t slots() const { return slots_; }

  /// A piece has the slot `piece % slots()` to itself from when it is produced until it is consumed.
  void run(const std::function<void(size_t piece, size_t worker)>& produce,
           const std::function<void(size_t piece)>& consume) const;

private:
  size_t pieces_;
  size_t workers_;
  size_t slots_;
};

/// Each thread calls `make_worker()` once, and then what that gave as `(piece, Result&)` for some of the pieces.
/// `consume(piece, Result&)` gets every piece in order, one at a time. A Result is used again as `consume` left it,
/// which saves allocating. The first exception stops the loop and is thrown here.
template <class Result, class MakeWorker, class Consume>
void ordered_map(const Schedule& schedule, const MakeWorker& make_worker, const Consume& consume) {
  std::vector<std::optional<decltype(make_worker())>> workers(schedule.workers());
  std::vector<Result> results(schedule.slots());
  schedule.run(
      [&](size_t piece, size_t index) {
        auto& worker = workers[index];
        (worker ? *worker : worker.emplace(make_worker()))(piece, results[piece % results.size()]);
      },
      [&](size_t piece) { consume(piece, results[piece % results.size()]); });
}

/// For workers that keep nothing between pieces.
template <class Work> auto stateless(Work work) {
  return [work] { return work; };
}

} // namespace r2rscope
