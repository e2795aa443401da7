#pragma once

// Samples are read a little after they were taken. A body that can be unloaded is theirs for certain only if it was at
// the address both before and after.

#include "sources/process/code_collector.h"

#include <map>

namespace r2rscope {

class UnloadableCode {
public:
  struct Answer {
    const CollectedBody* body = nullptr;
    /// Other code may have been there when the samples of this batch were taken.
    bool is_doubtful = false;
  };

  /// What `collector` has at an address. A body that can be unloaded is looked at once in each batch.
  Answer body_at(CodeCollector& collector, uint64_t address);

  /// Ends a batch of samples. Returns whether the next should come soon, since code that is short-lived is running.
  bool end_batch();

private:
  struct Sighting {
    const CollectedBody* body = nullptr;
    // Numbers of batches.
    uint64_t first_seen = 0;
    uint64_t last_seen = 0;
    uint64_t last_sought = 0;
  };

  Answer answer(const Sighting& sighting);

  /// By address.
  std::map<uint64_t, Sighting> sightings_;
  uint64_t batch_ = 0;
  bool was_met_ = false;
  /// Until some body is seen to go, each is taken to have been there for a while.
  bool any_has_gone_ = false;
};

} // namespace r2rscope
