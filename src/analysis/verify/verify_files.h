#pragma once

// The request and the result of `verify`.

#include "analysis/verify/verifier.h"
#include "base/progress.h"

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace r2rscope {

struct VerifyRequest {
  /// Images, bundles, and folders to search.
  std::vector<std::string> paths;
  std::vector<std::filesystem::path> references;
  VerifyOptions options;
  Progress progress;
  TierChoice tier;
};

struct VerifyResult {
  uint64_t images = 0;
  VerifyCounts counts;
  /// By Severity.
  std::array<uint64_t, 3> findings{};

  uint64_t of(Severity severity) const { return findings.at(static_cast<size_t>(severity)); }
  /// Notes do not count against it.
  bool passes() const { return of(Severity::error) + of(Severity::suspect) == 0; }
};

/// Given each image's findings as soon as it is verified. They are not kept, since a folder can hold any number.
using FindingsVisitor = std::function<void(std::string_view path, std::span<const Finding>)>;

/// A file that cannot be opened is a diagnostic.
VerifyResult verify_files(const VerifyRequest& request, Diagnostics& diagnostics, const FindingsVisitor& visit);

/// As JSON has them, by BlobKind.
inline constexpr auto blob_kind_names = std::to_array<std::string_view>({"debug", "unwind", "gc"});

} // namespace r2rscope
