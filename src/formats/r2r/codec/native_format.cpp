#include "formats/r2r/codec/native_format.h"

namespace r2rscope {
namespace {

constexpr uint32_t block_size = 16;

[[gnu::always_inline]] inline uint32_t read_offset(const Bytes& section, size_t table, uint64_t index,
                                                   unsigned size_log2) {
  const uint64_t at = table + (index << size_log2);
  switch (size_log2) {
  case 0: return section.read<uint8_t>(at);
  case 1: return section.read<uint16_t>(at);
  case 2: return section.read<uint32_t>(at);
  default: section.fail(table, "has offsets of an unknown size");
  }
}

} // namespace

void follow_back_reference(ByteReader& reader) {
  const size_t from = reader.position();
  const uint32_t distance = read_native_unsigned(reader);
  if (distance > from) {
    reader.bytes().fail(from, "points ", distance, " bytes back, before its start");
  }
  reader.seek(from - distance);
}

NativeArray::NativeArray(Bytes section) : section_(section) {
  ByteReader reader(section);
  const uint32_t header = read_native_unsigned(reader);
  base_ = reader.position();
  size_ = header >> 2;
  offset_size_log2_ = header & 3;
  section.require(base_, ((uint64_t{size_} + block_size - 1) / block_size) << offset_size_log2_);
}

std::optional<ByteReader> NativeArray::find(uint32_t index) const {
  if (index >= size_) {
    return std::nullopt;
  }
  ByteReader reader(section_, base_ + read_offset(section_, base_, index / block_size, offset_size_log2_));
  for (uint32_t bit = block_size / 2; bit > 0; bit /= 2) {
    // A node's low bits say which children it has. The left one follows it, and the rest is the distance to the right.
    const size_t node_at = reader.position();
    const uint32_t node = read_native_unsigned(reader);
    if ((index & bit) != 0 && (node & 2) != 0) {
      reader.seek(node_at + (node >> 2));
    } else if ((index & bit) != 0 || (node & 1) == 0) {
      const bool is_lone_element = node == (index % block_size) << 2;
      return is_lone_element ? std::optional(reader) : std::nullopt;
    }
  }
  return reader;
}

std::vector<uint32_t> native_hashtable_entries(Bytes section, size_t position) {
  const auto header = section.read<uint8_t>(position);
  const size_t base = position + 1;
  const unsigned bucket_count_log2 = header >> 2U;
  if (bucket_count_log2 > 31) {
    section.fail(position, "has 2^", bucket_count_log2, " buckets");
  }
  // Buckets lie end to end, so the first one's start and the last one's end bound them all.
  ByteReader reader(section, base + read_offset(section, base, 0, header & 3U));
  const size_t end = base + read_offset(section, base, uint64_t{1} << bucket_count_log2, header & 3U);
  std::vector<uint32_t> entries;
  while (reader.position() < end) {
    reader.byte(); // The low byte of the hash.
    const auto from = static_cast<uint32_t>(reader.position());
    entries.push_back(from + static_cast<uint32_t>(read_native_signed(reader)));
  }
  return entries;
}

} // namespace r2rscope
