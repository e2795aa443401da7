#pragma once

// Whether the tables of images agree with their code and their IL. docs/verify.md says what each code means.

#include <r2rscope/error.h>
#include <r2rscope/rva.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::api {

struct VerifyRequest {
  /// Images, single-file bundles, and folders to search.
  std::vector<std::filesystem::path> paths;
  /// Also encode every blob again from its decoded values, and compare.
  bool round_trip = false;
  std::vector<std::filesystem::path> references;
  /// 0 for one thread on each processor.
  unsigned jobs = 0;
};

struct Finding {
  /// Not escaped.
  std::string path;
  /// Such as `prolog-mismatch`.
  std::string_view code;
  /// `error`, `suspect` or `note`.
  std::string_view severity;
  /// Empty if it is about no one method.
  std::string method;
  Rva rva{};
  std::string message;
};

struct RoundTrips {
  /// `debug`, `unwind` or `gc`.
  std::string_view kind;
  uint64_t blobs = 0;
  uint64_t same_value = 0;
  uint64_t same_bytes = 0;
};

struct VerifyResult {
  /// No finding is more than a note. A file that could not be opened is only in `diagnostics`.
  bool passes = false;
  std::vector<Finding> findings;
  uint64_t images = 0;
  uint64_t methods = 0;
  /// Those that had IL to be checked against.
  uint64_t methods_with_il = 0;
  /// Empty unless it was asked for.
  std::vector<RoundTrips> round_trip;
  std::vector<Diagnostic> diagnostics;
};

/// Throws if no image can be opened.
VerifyResult verify(const VerifyRequest& request);

} // namespace r2rscope::api
