#pragma once

// A child that stops as it exits, when its trace is written and its memory is still there. Only Linux can do that.

#include "base/bytes.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace r2rscope {

class Descriptor;

class ProcessMemory {
public:
  explicit ProcessMemory(int process);
  ProcessMemory(const ProcessMemory&) = delete;
  ProcessMemory(ProcessMemory&&) = delete;
  ProcessMemory& operator=(const ProcessMemory&) = delete;
  ProcessMemory& operator=(ProcessMemory&&) = delete;
  ~ProcessMemory();

  /// As much of the range as is mapped.
  std::vector<uint8_t> read_some(uint64_t address, size_t size) const;
  /// Throws unless all of it is.
  std::vector<uint8_t> read(uint64_t address, size_t size) const;
  template <class Value> Value read(uint64_t address) const {
    return Bytes(read(address, sizeof(Value))).read<Value>(0);
  }

private:
  std::unique_ptr<Descriptor> file_;
};

struct Launch {
  std::vector<std::string> command;
  /// Added to ours.
  std::vector<std::pair<std::string, std::string>> environment;
  /// After this long the program is sent SIGTERM.
  std::optional<std::chrono::milliseconds> duration;
};

/// Runs a program with our standard streams, passing on the signals that we are sent. Calls `inspect` with its
/// process id at most once: as it exits, or a few seconds after it was asked to end and has not. Returns its exit
/// status as a shell gives it, or 0 if it ended as `duration` asked. If tracing is not permitted, throws without
/// running it.
int run_traced(const Launch& launch, const std::function<void(int process)>& inspect);

} // namespace r2rscope
