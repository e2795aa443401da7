#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace r2rscope {

/// Which methods are meant. An empty query means all.
struct MethodQuery {
  /// A name, a signature or a token.
  std::string pattern;
  /// The pattern is a regular expression, to be found in the whole signature.
  bool is_regex = false;
  /// The pattern is to be found in the whole signature, ignoring spaces and letter case.
  bool is_keyword = false;
  /// Methods that hold one of these, as CodeSource::rva_of takes them.
  std::vector<uint64_t> addresses;

  bool empty() const { return pattern.empty() && addresses.empty(); }
};

} // namespace r2rscope
