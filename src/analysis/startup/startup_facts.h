#pragma once

#include "model/code_source.h"

#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

/// What is known of a traced process besides its events.
struct StartupFacts {
  /// Where its assemblies are.
  OpenOptions places;
  /// Its variables, each as `NAME=value`. Only the runtime's switches for precompiled code are looked at.
  std::vector<std::string> environment;
  /// In the clock of its events.
  std::optional<uint64_t> asked_to_end;
  /// Its JIT wrote a listing as it went, which takes time.
  bool was_listed = false;
};

} // namespace r2rscope
