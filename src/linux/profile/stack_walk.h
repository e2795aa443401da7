#pragma once

// Frame pointers alone skip the caller of a prolog, an epilog or a frameless function. So the part of the stack that a
// sample copied is unwound by the rules of each function, and frame pointers give only the rest.

#include "linux/profile/sampler.h"
#include "linux/profile/unwind_rule.h"

#include <vector>

namespace r2rscope {

/// What is at an address.
struct Site {
  uint32_t place = 0;
  UnwindRule rule;
};

class SiteFinder : public Interface {
public:
  /// None if it is in no code that is known.
  virtual std::optional<Site> site_at(uint64_t address) = 0;
};

/// Appends the places of a sample's frames in user mode, the innermost first. Returns false if there were more, which
/// could not be reached. `unknown` stands for code that has no site.
bool walk_user_stack(const RawSample& sample, SiteFinder& sites, uint32_t unknown, std::vector<uint32_t>& places);

} // namespace r2rscope
