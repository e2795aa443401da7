#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace r2rscope {

/// What went wrong, in the few kinds that a script may want to tell apart.
enum class Problem : uint8_t {
  input,         ///< A file could not be read.
  output,        ///< A file could not be written.
  usage,         ///< The request makes no sense.
  wrong_input,   ///< The file is sound, but is not something that this command reads.
  damaged,       ///< A structure contradicts its format.
  limit,         ///< A structure is larger than we agree to read.
  newer_version, ///< The format is newer than any that we know.
  unsupported,   ///< A valid feature that we cannot decode.
  reference,     ///< An assembly that is needed for names is missing or is another build.
};

/// The stable code of a problem, as it appears in JSON.
std::string_view problem_code(Problem problem);

/// The library's only exception.
class Error : public std::runtime_error {
public:
  Error(Problem problem, const std::string& message) : std::runtime_error(message), problem_(problem) {}
  Problem problem() const { return problem_; }

private:
  Problem problem_;
};

/// A problem that the work survived.
struct Diagnostic {
  Problem problem = Problem::damaged;
  std::string message;
};

} // namespace r2rscope
