#include "linux/perf/records.h"

#include "base/readers.h"

#include <algorithm>

namespace r2rscope::perf {
namespace {

constexpr uint16_t misc_user_mode = 2;
constexpr uint16_t misc_data = 1U << 13;
constexpr uint16_t misc_build_id = 1U << 14;
constexpr uint16_t misc_build_id_size = 1U << 15;

/// What lies in place of a FileIdentity.
struct StoredBuildId {
  uint8_t size = 0;
  std::array<uint8_t, 3> reserved{};
  BuildId bytes{};
};

void write_path(ByteWriter& out, std::string_view path, size_t alignment) {
  std::ranges::for_each(path, [&](char each) { out.write(each); });
  out.zeros(align_up(path.size() + 1, alignment) - path.size());
}

void finish_record(ByteWriter& out, size_t start, RecordHeader header) {
  if (out.size() - start > UINT16_MAX) {
    fail(Problem::limit, "a file's name is too long for a perf record");
  }
  header.size = static_cast<uint16_t>(out.size() - start);
  out.patch(start, header);
}

} // namespace

Mapping Mapping::read(Bytes record) {
  ByteReader reader(record.as("mapping record"));
  Mapping mapping{reader.read<RecordHeader>(), reader.read<uint32_t>(), reader.read<uint32_t>(),
                  reader.read<uint64_t>()};
  mapping.pages.size = reader.read<uint64_t>();
  mapping.pages.offset = reader.read<uint64_t>();
  const Bytes file = reader.take(sizeof(FileIdentity));
  if ((mapping.header.misc & misc_build_id) != 0) {
    mapping.build_id = file.slice(offsetof(StoredBuildId, bytes), file.read<StoredBuildId>(0).size).span();
  } else {
    mapping.identity = file.read<FileIdentity>(0);
  }
  mapping.protection = reader.read<uint32_t>();
  mapping.flags = reader.read<uint32_t>();
  mapping.path = reader.bytes().c_string(reader.position());
  reader.take(align_up(mapping.path.size() + 1, 8));
  mapping.trailer = reader.take(reader.remaining());
  return mapping;
}

void Mapping::write(ByteWriter& out) const {
  const size_t at = out.size();
  out.write(header);
  out.write(std::array{pid, tid});
  out.write(std::array{start, pages.size, pages.offset});
  if (build_id) {
    StoredBuildId stored{static_cast<uint8_t>(build_id->size())};
    std::ranges::copy(*build_id, stored.bytes.begin());
    out.write(stored);
  } else {
    out.write(identity);
  }
  out.write(std::array{protection, flags});
  write_path(out, path, 8);
  out.append(trailer.span());
  const auto misc = static_cast<uint16_t>((header.misc & ~(misc_data | misc_build_id)) |
                                          (is_executable() ? 0 : misc_data) | (build_id ? misc_build_id : 0));
  finish_record(out, at, {header.type, misc});
}

BuildIdEntry BuildIdEntry::read(Bytes record) {
  ByteReader reader(record.as("build id record"));
  return {reader.read<RecordHeader>(), reader.read<int32_t>(), reader.read<decltype(id)>(),
          reader.bytes().c_string(reader.position())};
}

BuildIdEntry BuildIdEntry::of_user_file(std::string_view path, const BuildId& id) {
  BuildIdEntry entry{.header = {.misc = misc_user_mode | misc_build_id_size}, .path = path};
  std::ranges::copy(id, entry.id.begin());
  entry.id.at(id.size()) = sizeof id;
  return entry;
}

void BuildIdEntry::write(ByteWriter& out) const {
  const size_t at = out.size();
  out.write(header);
  out.write(pid);
  out.write(id);
  write_path(out, path, 4);
  out.zeros((8 - ((out.size() - at) % 8)) % 8);
  finish_record(out, at, header);
}

std::optional<Sample> SampleFields::read(Bytes record) const {
  constexpr uint64_t address_and_process = 3;
  if ((bits & address_and_process) != address_and_process) {
    return std::nullopt;
  }
  const Bytes fields = record.as("sample record").from(sizeof(RecordHeader) + (starts_with_id() ? 8 : 0));
  return Sample{fields.read<uint32_t>(8), fields.read<uint64_t>(0), has_time() ? fields.read<uint64_t>(16) : 0};
}

uint64_t SampleFields::time_in(Bytes trailer) const {
  const size_t after_process = (bits & (1U << 1)) != 0 ? 8 : 0;
  return has_time() && trailer.contains(after_process, 8) ? trailer.read<uint64_t>(after_process) : 0;
}

} // namespace r2rscope::perf
