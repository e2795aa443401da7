#pragma once

// The names of call targets, from the listing that a release JIT writes under DOTNET_JitDisasm. Nothing else names a
// helper, or a method that never ran. Threads and child processes write to that file at once, so it is believed only
// where it agrees with the code in memory.

#include "base/bytes.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope {

struct ListedCall {
  uint32_t native = 0;
  /// In hexadecimal.
  std::string_view bytes;
  std::string_view name;
};

/// Refers to the text, which must outlive it.
class JitListing {
public:
  explicit JitListing(std::string_view text);

  /// By offset. `method` is the bare name. Empty if no listing fits the code, or several do and they differ.
  std::vector<ListedCall> calls_of(std::string_view method, Bytes code) const;

private:
  /// By the method's bare name and its size.
  std::unordered_map<std::string, std::vector<std::vector<ListedCall>>> methods_;
};

} // namespace r2rscope
