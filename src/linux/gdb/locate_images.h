#pragma once

// The request and the result of `locate`.

#include "linux/process/process_images.h"

#include <string>
#include <vector>

namespace r2rscope {

struct LocateRequest {
  /// A running process, or 0 for the core dump.
  unsigned pid = 0;
  std::string core;
  /// Where the process's root folder, or a copy of its files, is now; or empty.
  std::string root;

  /// The file that says what is mapped.
  std::string input() const { return pid != 0 ? concat("/proc/", pid, "/maps") : core; }
};

struct LocatedCode {
  /// Each with its companion, which is exported if the store lacks it. The JIT's code is one more, whose base is 0.
  std::vector<LoadedImage> images;
  /// What is not known of the JIT's code, in sentences.
  std::vector<std::string> gaps;
};

LocatedCode locate_images(const LocateRequest& request, Diagnostics& diagnostics);

} // namespace r2rscope
