#pragma once

// The records of a perf recording that we read or make (Linux's perf_event.h and perf.data-file-format.txt).

#include "base/bytes.h"
#include "base/writers.h"
#include "export/companion.h"
#include "linux/process/image_file.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace r2rscope::perf {

enum class RecordType : uint32_t { // NOLINT(performance-enum-size): as stored.
  sample = 9,
  mapping = 10,
  attribute = 64,
  tracing_data = 66,
  build_id = 67,
  aux_trace = 71,
  feature = 80,
  compressed = 81,
  compressed_aligned = 83,
};

struct RecordHeader {
  RecordType type{};
  uint16_t misc = 0;
  uint16_t size = 0;

  bool is_user_mode() const { return (misc & 7U) == 2; }
};

/// Which file a name stood for when it was mapped. All zero if the recording does not say.
struct FileIdentity {
  uint32_t major = 0;
  uint32_t minor = 0;
  uint64_t inode = 0;
  uint64_t generation = 0;

  friend auto operator<=>(const FileIdentity&, const FileIdentity&) = default;
};

/// PERF_RECORD_MMAP2. It refers to the bytes that it was read from.
struct Mapping {
  static constexpr uint32_t readable = 1;
  static constexpr uint32_t writable = 2;
  static constexpr uint32_t executable = 4;

  RecordHeader header;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t start = 0;
  FilePages pages;
  /// A record has one of these two.
  FileIdentity identity;
  std::optional<std::span<const uint8_t>> build_id;
  uint32_t protection = 0;
  uint32_t flags = 0;
  std::string_view path;
  /// The time, and whatever else the recording adds to every record.
  Bytes trailer;

  static Mapping read(Bytes record);
  void write(ByteWriter& out) const;

  uint64_t end() const { return start + std::min(pages.size, ~start); }
  bool is_executable() const { return (protection & executable) != 0; }
  bool is_shared() const { return (flags & 1U) != 0; }
};

/// An entry of the table that ties names of files to build ids.
struct BuildIdEntry {
  RecordHeader header;
  int32_t pid = -1;
  /// The id, its size, and padding.
  std::array<uint8_t, 24> id{};
  std::string_view path;

  static BuildIdEntry read(Bytes record);
  static BuildIdEntry of_user_file(std::string_view path, const BuildId& id);
  void write(ByteWriter& out) const;
};

struct Sample {
  uint32_t pid = 0;
  uint64_t address = 0;
  /// On the recording's clock; 0 if it has no times.
  uint64_t time = 0;
};

/// An attribute's sample_type, which says what fields its samples have.
struct SampleFields {
  uint64_t bits = 0;

  static SampleFields of_attribute(Bytes attribute) { return {attribute.read<uint64_t>(24)}; }
  bool starts_with_id() const { return (bits & (1U << 16)) != 0; }
  bool has_user_stack() const { return (bits & (1U << 13)) != 0; }
  bool has_time() const { return (bits & (1U << 2)) != 0; }
  /// From what follows a record that is no sample. 0 if it has none, or perf made the record up.
  uint64_t time_in(Bytes trailer) const;
  /// None if it lacks the address or the process.
  std::optional<Sample> read(Bytes record) const;
};

} // namespace r2rscope::perf
