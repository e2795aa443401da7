#pragma once

// Rewrites a recording so that perf takes each ReadyToRun image for its companion, and JIT code for a capture's.

#include "linux/perf/mapped_files.h"

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace r2rscope::perf {

/// Where a sample fell.
enum class Place : uint8_t {
  named,
  /// In an image, but in no method or thunk.
  between_methods,
  missing_image,
  changed_image,
  unreadable_image,
  /// In JIT code that a capture has, or the running process.
  jit_captured,
  /// In other code that the runtime made: listed in its perf map or jitdump, not listed there, or in a process that has
  /// neither.
  jit_listed,
  jit_not_listed,
  jit_without_map,
  /// Native code and the kernel, which perf names by itself.
  elsewhere,
};

struct NamingSummary {
  std::array<uint64_t, static_cast<size_t>(Place::elsewhere) + 1> samples{};
  size_t images = 0;
  size_t exported = 0;
  /// For a recording that has stacks to unwind: the images whose tables perf cannot be shown.
  std::vector<std::string> without_unwinding;

  uint64_t count(Place place) const { return samples.at(static_cast<size_t>(place)); }
};

/// What there is to go by besides the recording.
struct NamingSources {
  /// Where the recorded process's root folder is now, or empty.
  std::filesystem::path root;
  /// Each is of one of the recording's processes.
  std::vector<InputFile> captures;
};

NamingSummary name_recording(Recording& recording, OutputFile& out, const NamingSources& sources,
                             const CompanionStore& store, const Progress& progress, Diagnostics& diagnostics);

} // namespace r2rscope::perf
