#pragma once

// The result of `startup`: a capture's compilations, added up.

#include "base/diagnostics.h"
#include "formats/capture/capture.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Prints a time in milliseconds, to a microsecond.
struct Milliseconds {
  uint64_t nanoseconds = 0;
};

Text& operator<<(Text& out, Milliseconds time);

struct JitCost {
  uint64_t count = 0;
  uint64_t nanoseconds = 0;

  void add(uint64_t duration);
};

/// Its texts are the capture's.
struct Startup {
  struct Body {
    std::string_view name;
    /// Empty unless it is an instance.
    std::string_view generic;
    std::string_view assembly;
    std::string_view tier;
    std::string_view cause;
    std::string_view detail;
    const CapturedCompilation* record = nullptr;
  };

  struct Group {
    std::string_view name;
    JitCost cost;
    /// Its costliest body.
    const Body* example = nullptr;
  };

  /// Throws if the capture has no times. It must outlive the result.
  Startup(const Capture& capture, Diagnostics& diagnostics);
  Startup(const Startup&) = delete;
  Startup(Startup&&) = delete;
  Startup& operator=(const Startup&) = delete;
  Startup& operator=(Startup&&) = delete;
  ~Startup() = default;

  CapturedStartup run;
  /// In the order that they were finished.
  std::vector<Body> bodies;
  /// The costliest first, but those that do not delay start-up last.
  std::vector<Group> causes;
  /// The rest count only bodies that delay start-up.
  JitCost total;
  JitCost on_main_thread;
  std::vector<Group> assemblies;
  std::vector<Group> generics;
};

/// A gate on the bodies that delay start-up.
struct StartupLimits {
  std::optional<uint64_t> methods;
  std::optional<uint64_t> nanoseconds;

  /// A sentence for each that is passed.
  std::vector<std::string> failures(const Startup& startup) const;
};

} // namespace r2rscope
