#pragma once

// Joins a runtime's trace, its JIT's listing, its assemblies and its memory into a capture.

#include "analysis/search/find_methods.h"
#include "analysis/startup/startup_facts.h"
#include "base/bytes.h"
#include "os/input_file.h"
#include "sources/process/address_space.h"

#include <cstdint>
#include <string>
#include <vector>

namespace r2rscope {

struct CaptureOptions {
  MethodQuery methods;
  TierChoice tier;
  /// Find each inlined call in its parent's IL, even on a runtime that says where it is.
  bool derives_calls = false;
};

struct MadeCapture {
  std::vector<uint8_t> file;
  size_t bodies = 0;
  /// What it lacks, as the file says too.
  std::vector<std::string> gaps;
  /// Some could not be found or read.
  bool lacks_bodies = false;
  /// The file of each of its modules, which stays readable even if it is deleted.
  std::vector<InputFile> assemblies;
};

/// Throws if nothing can be captured, as when the runtime's layout does not check out.
MadeCapture make_capture(int process, Bytes trace, Bytes listing, const StartupFacts& facts,
                         const CaptureOptions& options);
/// Of a process that was started with no settings, or of a dump.
MadeCapture make_capture(const AddressSpace& process, const CaptureOptions& options);

} // namespace r2rscope
