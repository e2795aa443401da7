#pragma once

// Whether an image's tables agree with each other, with its code and with its IL.

#include "analysis/verify/finding.h"
#include "sources/r2r/image.h"

#include <array>
#include <cstdint>
#include <vector>

namespace r2rscope {

struct VerifyOptions {
  /// Also encode every blob again from its decoded values.
  bool round_trip = false;
  /// 0 for one thread on each processor.
  unsigned jobs = 0;
};

enum class BlobKind : uint8_t { debug, unwind, gc };

/// A blob that methods share counts once for each body.
struct RoundTripCounts {
  uint64_t blobs = 0;
  uint64_t same_value = 0;
  uint64_t same_bytes = 0;
};

struct VerifyCounts {
  uint64_t methods = 0;
  /// Those that had IL to be checked against.
  uint64_t methods_with_il = 0;
  /// By BlobKind.
  std::array<RoundTripCounts, 3> round_trips{};

  VerifyCounts& operator+=(const VerifyCounts& other);
};

struct Verification {
  /// Those of the tables, then those of the methods by address.
  std::vector<Finding> findings;
  VerifyCounts counts;
};

/// An image that was opened through a component is verified whole.
Verification verify(const CodeSource& image, const VerifyOptions& options);

} // namespace r2rscope
