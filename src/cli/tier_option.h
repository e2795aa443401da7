#pragma once

#include "cli/command.h"
#include "model/tier_choice.h"

#include <string>

namespace r2rscope::cli {

/// The `--tier` option.
struct TierOption {
  std::string typed = "all";

  Option option() {
    return {"--tier", "Of a capture, take each method's best body, all (default), or those of a tier such as Tier1",
            &typed, "TIER"};
  }

  /// Throws for a name that is no tier's.
  TierChoice choice() const { return TierChoice::parse(typed); }
};

} // namespace r2rscope::cli
