#pragma once

#include <cstddef>
#include <functional>

namespace r2rscope {

/// The processors that this process may use.
unsigned available_processors();

/// Produces numbered pieces of work on several threads and consumes them in order, with few pieces waiting.
class OrderedLoop {
public:
  /// `jobs` of 0 means one for each available processor. Pieces that differ much in cost need more `slots`, or
  /// the workers would wait behind a slow one.
  OrderedLoop(size_t pieces, unsigned jobs, size_t slots = 0);

  /// Each worker is one thread, so state kept per worker needs no lock.
  size_t workers() const { return workers_; }
  /// A piece has a slot to itself from when it is produced until it is consumed.
  size_t slots() const { return slots_; }

  /// Calls to `consume` never overlap. The first exception stops the loop and is thrown here.
  void run(const std::function<void(size_t piece, size_t worker, size_t slot)>& produce,
           const std::function<void(size_t slot)>& consume) const;

private:
  size_t pieces_;
  size_t workers_;
  size_t slots_;
};

} // namespace r2rscope
