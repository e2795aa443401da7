#include "formats/nettrace/runtime_events.h"

#include <array>

namespace r2rscope {
namespace {

enum class PublicEvent : uint8_t {
  bulk_type = 15,
  method_details = 72,
  method_load = 143,
  method_unload = 144,
  method_start = 145,
  module_load = 152,
};

constexpr uint32_t rich_debug_info_event = 189;

std::vector<uint64_t> read_handles(ByteReader& reader, uint32_t count) {
  std::vector<uint64_t> handles(reader.checked_count(count));
  for (uint64_t& handle : handles) {
    handle = reader.read<uint64_t>();
  }
  return handles;
}

void read_inline_tree(Bytes stored, CompiledBody& body) {
  constexpr uint64_t node_size = 20;
  constexpr uint64_t mapping_size = 13;
  ByteReader reader(stored);
  const auto node_count = reader.read<uint32_t>();
  const auto mapping_count = reader.read<uint32_t>();
  if ((node_count * node_size) + (mapping_count * mapping_size) != reader.remaining()) {
    return;
  }
  body.inlines.resize(node_count);
  for (ReportedInline& node : body.inlines) {
    node = {reader.read<uint64_t>(), reader.read<uint32_t>(), reader.read<uint32_t>(), reader.read<uint32_t>()};
  }
  body.mappings.resize(mapping_count);
  for (CapturedMapping& mapping : body.mappings) {
    mapping.il = reader.read<uint32_t>();
    mapping.context = reader.read<uint32_t>();
    mapping.native = reader.read<uint32_t>();
    mapping.flags = reader.byte();
  }
}

class EventReader {
public:
  explicit EventReader(RuntimeEvents& events) : events_(events) {}

  void read(const EventKind& kind, const TraceEvent& event) {
    ByteReader reader(event.payload);
    if (kind.id == rich_debug_info_event && kind.provider == "Microsoft-Windows-DotNETRuntimePrivate") {
      read_inline_chunk(reader, threads_[event.thread]);
    }
    if (kind.id > UINT8_MAX || kind.provider != "Microsoft-Windows-DotNETRuntime") {
      return;
    }
    switch (static_cast<PublicEvent>(kind.id)) {
    case PublicEvent::bulk_type: read_types(reader); break;
    case PublicEvent::method_details: read_method(reader); break;
    case PublicEvent::method_load: read_body(reader, event); break;
    case PublicEvent::method_start:
      threads_[event.thread].started.push_back({reader.read<uint64_t>(), event.time});
      break;
    case PublicEvent::method_unload:
      events_.unloaded_bodies += events_.bodies.erase(event.payload.read<uint64_t>(16));
      break;
    case PublicEvent::module_load: read_module(reader, event); break;
    }
  }

private:
  struct Started {
    uint64_t method = 0;
    uint64_t time = 0;
    /// Spent in compilations within it, as of a handler that loads an assembly.
    uint64_t nested = 0;
  };

  /// A body's inline tree follows it on the same thread, in chunks.
  struct Thread {
    uint64_t last_body = 0;
    ByteWriter chunks;
    std::vector<Started> started;
  };

  void read_types(ByteReader& reader) {
    const auto count = reader.read<uint32_t>();
    reader.read<uint16_t>();
    for (uint32_t index = 0; index < count; ++index) {
      LoadedType& type = events_.types[reader.read<uint64_t>()];
      type.module = reader.read<uint64_t>();
      type.token = reader.read<Token>();
      type.rank = static_cast<uint8_t>((reader.read<uint32_t>() >> 8) & 0x3f);
      type.element = reader.byte();
      type.name = read_trace_string(reader);
      type.arguments = read_handles(reader, reader.read<uint32_t>());
    }
  }

  void read_method(ByteReader& reader) {
    LoadedMethod& method = events_.methods[reader.read<uint64_t>()];
    method.type = reader.read<uint64_t>();
    method.token = reader.read<Token>();
    const auto count = reader.read<uint32_t>();
    reader.read<uint64_t>();
    method.arguments = read_handles(reader, count);
  }

  void read_module(ByteReader& reader, const TraceEvent& event) {
    constexpr uint32_t dynamic_flag = 0x4;
    constexpr uint32_t ready_to_run_flag = 0x20;
    LoadedModule& module = events_.modules.emplace_back(reader.read<uint64_t>(), LoadedModule{}).second;
    reader.read<uint64_t>(); // Its assembly.
    const auto flags = reader.read<uint32_t>();
    reader.read<uint32_t>();
    module.is_dynamic = (flags & dynamic_flag) != 0;
    module.uses_precompiled_code = (flags & ready_to_run_flag) != 0;
    module.thread = event.thread;
    module.time = event.time;
    module.path = read_trace_string(reader);
    read_trace_string(reader);
    reader.read<uint16_t>();
    module.pdb = reader.read<Guid>();
  }

  /// A compilation that fails has a start and no end.
  void add_compilation(TimedCompilation compilation, uint64_t end) {
    std::vector<Started>& started = threads_[compilation.thread].started;
    while (!started.empty() && started.back().method != compilation.body.method) {
      started.pop_back();
    }
    compilation.start = end;
    if (!started.empty()) {
      compilation.start = started.back().time;
      compilation.duration = end - compilation.start - started.back().nested;
      started.pop_back();
    }
    if (!started.empty()) {
      started.back().nested += end - compilation.start;
    }
    events_.compilations.push_back(std::move(compilation));
  }

  void read_body(ByteReader& reader, const TraceEvent& event) {
    constexpr uint32_t rejected_flag = 0x40;
    constexpr uint32_t dynamic_flag = 0x1;
    constexpr uint32_t jit_flag = 0x8;
    constexpr std::array<std::string_view, 8> tiers{"Unknown", "MinOpts",   "FullOpts",           "Tier0",
                                                    "Tier1",   "Tier1-OSR", "Instrumented Tier0", "Instrumented Tier1"};
    CompiledBody body;
    body.method = reader.read<uint64_t>();
    const auto module = reader.read<uint64_t>();
    body.address = reader.read<uint64_t>();
    body.size = reader.read<uint32_t>();
    reader.read<Token>();
    const auto flags = reader.read<uint32_t>();
    if ((flags & (jit_flag | dynamic_flag)) == 0) {
      return;
    }
    body.is_dynamic = (flags & dynamic_flag) != 0;
    body.tier = tiers[(flags >> 7) & 7];
    body.type = read_trace_string(reader);
    body.name = read_trace_string(reader);
    body.signature = read_trace_string(reader);
    reader.read<uint16_t>();
    const uint64_t version = reader.at_end() ? 0 : reader.read<uint64_t>();
    add_compilation({.body = body,
                     .module = module,
                     .thread = event.thread,
                     .was_rejected = (flags & rejected_flag) != 0,
                     .is_later_version = version != 0},
                    event.time);
    Thread& thread = threads_[event.thread];
    thread.last_body = body.address;
    thread.chunks = {};
    events_.unloaded_bodies += events_.bodies.insert_or_assign(thread.last_body, std::move(body)).second ? 0U : 1U;
  }

  void read_inline_chunk(ByteReader& reader, Thread& thread) {
    constexpr uint32_t last_chunk = 0x8000'0000;
    reader.read<uint16_t>();
    const auto method = reader.read<uint64_t>();
    reader.take(16); // The versions of its code and of its IL.
    const auto index = reader.read<uint32_t>();
    thread.chunks.append(reader.take(reader.read<uint32_t>()).span());
    if ((index & last_chunk) == 0) {
      return;
    }
    const std::vector<uint8_t> joined = thread.chunks.take();
    if (const auto body = events_.bodies.find(thread.last_body);
        body != events_.bodies.end() && body->second.method == method) {
      read_inline_tree(Bytes(joined, "inline tree"), body->second);
    }
  }

  RuntimeEvents& events_;
  std::unordered_map<uint64_t, Thread> threads_;
};

} // namespace

RuntimeEvents RuntimeEvents::read(const Nettrace& trace) {
  RuntimeEvents events;
  events.is_complete = trace.is_complete && trace.lost_events == 0;
  EventReader reader(events);
  for (const TraceEvent& event : trace.events) {
    reader.read(trace.kinds[event.kind], event);
  }
  return events;
}

} // namespace r2rscope
