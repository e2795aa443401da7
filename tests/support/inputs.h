#pragma once

// Inputs and expectations for the unit tests.

#include "base/bytes.h"
#include "base/error.h"

#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::test {

/// Owns bytes that a test spells out.
class Blob {
public:
  Blob(std::initializer_list<uint8_t> bytes) : bytes_(bytes) {}
  explicit Blob(std::vector<uint8_t> bytes) : bytes_(std::move(bytes)) {}

  operator Bytes() const { return Bytes(bytes_); }

private:
  std::vector<uint8_t> bytes_;
};

/// The message of the Error that `work` throws.
template <class Work> std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

inline std::filesystem::path sample(std::string_view name) {
  return std::filesystem::path(R2RSCOPE_SOURCE_DIR) / "tests/samples" / name;
}

/// May not exist, and then the test should skip.
inline std::filesystem::path corpus() {
  const char* cache = std::getenv("R2RSCOPE_CACHE");
  return (cache != nullptr ? cache : std::filesystem::path(R2RSCOPE_SOURCE_DIR) / ".cache") / "corpus";
}

} // namespace r2rscope::test
