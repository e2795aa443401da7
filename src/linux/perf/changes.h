#pragma once

// Whether a file is still the one that a recording mapped. A recording holds no hash of it, so this goes by what the
// file system says, which means something only on the machine that recorded.

#include "linux/perf/recording.h"

#include <chrono>
#include <filesystem>
#include <optional>

namespace r2rscope::perf {

class ChangeDetector {
public:
  explicit ChangeDetector(const Recording& recording);

  /// Why the file is not the one that was mapped at that time of the recording's clock; empty if nothing says so.
  std::string_view sign_of_change(const std::filesystem::path& path, const FileIdentity& mapped, uint64_t time) const;

private:
  using Time = std::chrono::nanoseconds;

  Time latest_wall_time(uint64_t recorded) const;

  Time recording_written_;
  /// One moment on the recording's clock, if that can be read, and on the wall's.
  std::optional<Time> recorded_now_;
  Time wall_now_;
};

} // namespace r2rscope::perf
