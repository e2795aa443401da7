#include "base/error.h"

namespace r2rscope {

std::string_view problem_code(Problem problem) {
  switch (problem) {
  case Problem::input: return "input";
  case Problem::output: return "output";
  case Problem::usage: return "usage";
  case Problem::wrong_input: return "wrong-input";
  case Problem::damaged: return "damaged";
  case Problem::limit: return "limit";
  case Problem::newer_version: return "newer-version";
  case Problem::unsupported: return "unsupported";
  case Problem::reference: return "reference";
  }
  return "unknown";
}

} // namespace r2rscope
