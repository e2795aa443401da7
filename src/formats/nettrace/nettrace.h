#pragma once

// The file that the runtime's EventPipe writes, version 4 (NetTraceFormat.md in PerfView's TraceEvent library).

#include "base/readers.h"

#include <cstdint>
#include <string>
#include <vector>

namespace r2rscope {

struct EventKind {
  std::string provider;
  uint32_t id = 0;
};

struct TraceEvent {
  /// An index into the trace's `kinds`.
  uint32_t kind = 0;
  uint64_t thread = 0;
  uint64_t time = 0;
  Bytes payload;
};

struct Nettrace {
  std::vector<EventKind> kinds;
  /// By time.
  std::vector<TraceEvent> events;
  /// Otherwise the file stops early, as it does when the process is killed or still runs.
  bool is_complete = false;
  /// Those that the runtime had no room for.
  uint64_t lost_events = 0;
};

/// The events refer to `file`. Throws if it is of another version, or a whole block is damaged.
Nettrace read_nettrace(Bytes file);

/// UTF-16 up to a NUL, as UTF-8.
std::string read_trace_string(ByteReader& reader);

} // namespace r2rscope
