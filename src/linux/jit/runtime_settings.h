#pragma once

// Environment variables that the runtime reads and that neither the program nor its children see. They are slipped
// into a process as it starts a .NET host, and taken out again once the runtime and its JIT have read them.

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace r2rscope {

using Setting = std::pair<std::string, std::string>;

class LentSettings {
public:
  /// The process must be traced, and stopped just after its exec.
  LentSettings(int process, std::span<const Setting> settings);

  /// Gives the process the environment that it was started with.
  void take_back() const;

private:
  void take_back_from_runtime() const;

  int process_;
  /// Each variable that was lent, with its NUL, and what its first letter is to become.
  std::vector<std::pair<std::string, char>> lent_;
  uint64_t variables_address_ = 0;
  /// Pointers to its own variables, and a null one.
  std::vector<uint64_t> own_variables_;
};

} // namespace r2rscope
