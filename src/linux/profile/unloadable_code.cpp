#include "linux/profile/unloadable_code.h"

#include <utility>

namespace r2rscope {

UnloadableCode::Answer UnloadableCode::answer(const Sighting& sighting) {
  was_met_ = true;
  return {sighting.body, any_has_gone_ && sighting.first_seen == batch_};
}

UnloadableCode::Answer UnloadableCode::body_at(CodeCollector& collector, uint64_t address) {
  const auto after = sightings_.upper_bound(address);
  Sighting* known = after != sightings_.begin() && std::prev(after)->second.body->contains(address)
                        ? &std::prev(after)->second
                        : nullptr;
  if (known != nullptr && known->last_sought == batch_) {
    return answer(*known);
  }

  const CollectedBody* present = collector.body_at(address);
  if (known != nullptr && present != known->body) {
    any_has_gone_ = true;
    // It was there a moment ago, and nothing has followed it.
    if (present == nullptr && known->last_seen + 1 == batch_) {
      known->last_sought = batch_;
      return answer(*known);
    }
    sightings_.erase(std::prev(after));
  }
  if (present == nullptr || !present->may_be_unloaded) {
    return {present, present == nullptr && any_has_gone_};
  }

  Sighting& sighting = sightings_[present->address];
  if (sighting.body != present) {
    any_has_gone_ = any_has_gone_ || sighting.body != nullptr;
    sighting = {present, batch_};
  }
  sighting.last_seen = sighting.last_sought = batch_;
  return answer(sighting);
}

bool UnloadableCode::end_batch() {
  ++batch_;
  return std::exchange(was_met_, false) && any_has_gone_;
}

} // namespace r2rscope
