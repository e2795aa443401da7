#pragma once

// The request of `perf`.

#include "linux/perf/naming.h"

#include <optional>
#include <string>

namespace r2rscope::perf {

struct NamingRequest {
  /// Either may be `-`.
  std::string input = "perf.data";
  std::string output;
  /// Where the recorded process's root folder, or a copy of its files, is now; or empty.
  std::string root;
  /// Of the recorded processes' JIT code.
  std::vector<std::string> captures;
  /// perf's build-id cache; if empty, the one that perf is set to use.
  std::string cache;
  unsigned jobs = 0;
  Progress progress = [](std::string_view, uint64_t, uint64_t) {};
};

/// Writes the named recording, whole or not at all. None if the input cannot be used; `of_input` then says why.
/// Throws for the other paths.
std::optional<NamingSummary> convert_recording(const NamingRequest& request, Diagnostics& of_input);

} // namespace r2rscope::perf
