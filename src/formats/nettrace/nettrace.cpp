#include "formats/nettrace/nettrace.h"

#include <utf8/checked.h>

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace r2rscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view trace_signature = "Nettrace\x14\0\0\0!FastSerialization.1"sv;
constexpr uint8_t end_of_trace = 1;

/// A field that a record leaves out keeps its value from the record before.
struct RecordHeader {
  uint64_t metadata = 0;
  uint32_t sequence = 0;
  uint64_t capturing_thread = 0;
  uint64_t thread = 0;
  uint64_t time = 0;
  uint64_t size = 0;

  void update(ByteReader& reader) {
    constexpr size_t activity_id_size = 16;
    const uint8_t flags = reader.byte();
    const auto has = [&](unsigned flag) { return (flags & flag) != 0; };
    metadata = has(0x01) ? reader.leb128() : metadata;
    if (has(0x02)) {
      sequence += static_cast<uint32_t>(reader.leb128());
      capturing_thread = reader.leb128();
      reader.leb128(); // The processor.
    }
    ++sequence;
    thread = has(0x04) ? reader.leb128() : thread;
    if (has(0x08)) {
      reader.leb128(); // The stack.
    }
    time += reader.leb128();
    reader.take((has(0x10) ? activity_id_size : 0) + (has(0x20) ? activity_id_size : 0));
    size = has(0x80) ? reader.leb128() : size;
  }
};

struct TraceObject {
  std::string_view type;
  uint32_t oldest_reader = 0;
  Bytes contents;
};

class TraceReader {
public:
  explicit TraceReader(Bytes file) : reader_(file, trace_signature.size()) {}

  Nettrace read() {
    while (const std::optional<TraceObject> object = next_object()) {
      if (object->oldest_reader > (object->type == "Trace" ? 4U : 2U)) {
        fail(Problem::unsupported, "the runtime's trace is of a newer format");
      }
      if (object->type == "MetadataBlock" || object->type == "EventBlock") {
        read_block(object->contents, object->type == "MetadataBlock");
      }
    }
    trace_.is_complete = !reader_.at_end() && reader_.peek() == end_of_trace;
    std::ranges::stable_sort(trace_.events, {}, &TraceEvent::time);
    return std::move(trace_);
  }

private:
  /// None at the end, and where the file is cut.
  std::optional<TraceObject> next_object() {
    constexpr size_t trace_object_size = 48;
    if (reader_.at_end() || reader_.peek() == end_of_trace) {
      return std::nullopt;
    }
    try {
      ByteReader reader = reader_;
      TraceObject object;
      reader.take(7); // Three tags, and its version.
      object.oldest_reader = reader.read<uint32_t>();
      object.type = reader.take(reader.read<uint32_t>()).chars();
      reader.byte();
      if (object.type == "Trace") {
        object.contents = reader.take(trace_object_size);
      } else {
        const auto size = reader.read<uint32_t>();
        reader.seek(align_up(reader.position(), 4));
        object.contents = reader.take(size);
      }
      reader.byte();
      reader_ = reader;
      return object;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void read_block(Bytes block, bool is_metadata) {
    if ((block.read<uint16_t>(2) & 1) == 0) {
      fail(Problem::unsupported, "the runtime's trace has uncompressed record headers");
    }
    RecordHeader header;
    for (ByteReader reader(block, block.read<uint16_t>(0)); !reader.at_end();) {
      header.update(reader);
      const Bytes payload = reader.take(header.size);
      is_metadata ? add_kind(ByteReader(payload)) : add_event(header, payload);
    }
  }

  void add_kind(ByteReader reader) {
    kind_of_metadata_[reader.read<uint32_t>()] = static_cast<uint32_t>(trace_.kinds.size());
    EventKind& kind = trace_.kinds.emplace_back();
    kind.provider = read_trace_string(reader);
    kind.id = reader.read<uint32_t>();
  }

  void add_event(const RecordHeader& header, Bytes payload) {
    const auto kind = kind_of_metadata_.find(header.metadata);
    if (kind == kind_of_metadata_.end()) {
      payload.fail(0, "has an event of no known kind");
    }
    trace_.events.push_back({kind->second, header.thread, header.time, payload});
    uint32_t& last = last_sequence_[header.capturing_thread];
    trace_.lost_events += header.sequence > last ? header.sequence - last - 1 : 0;
    last = header.sequence;
  }

  ByteReader reader_;
  Nettrace trace_;
  std::unordered_map<uint64_t, uint32_t> kind_of_metadata_;
  std::unordered_map<uint64_t, uint32_t> last_sequence_;
};

} // namespace

Nettrace read_nettrace(Bytes file) {
  if (!trace_signature.starts_with(file.clip(0, trace_signature.size()).chars())) {
    fail(Problem::unsupported, "the runtime's trace is of a newer format");
  }
  return TraceReader(file.as("the runtime's trace")).read();
}

std::string read_trace_string(ByteReader& reader) {
  std::u16string units;
  while (const auto unit = reader.read<char16_t>()) {
    units.push_back(unit);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    text += "..."; // A program can give a dynamic method any name.
  }
  return text;
}

} // namespace r2rscope
