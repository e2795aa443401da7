#include "sources/process/hash_map.h"

#include "base/limits.h"

namespace r2rscope {

/// Its array starts with the number of buckets, in the room of one.
std::unordered_map<uint64_t, uint64_t> read_hash_map(const Contract& runtime, uint64_t map) {
  constexpr uint64_t deleted_key = 1;
  const uint64_t buckets = runtime.pointer(map, "HashMap.Buckets");
  const uint64_t count = runtime.memory().pointer(buckets);
  const auto bucket_size = static_cast<uint8_t>(runtime.size_of("Bucket"));
  const auto slots = static_cast<uint8_t>(runtime.global("HashMapSlotsPerBucket"));
  require_sound(count <= limits::loaded_types, "a hash table is too large");
  const std::vector<uint8_t> stored = runtime.memory().read(buckets + bucket_size, count * bucket_size);
  const uint64_t keys = runtime.offset("Bucket.Keys");
  const uint64_t values = runtime.offset("Bucket.Values");
  const uint64_t value_mask = runtime.global("HashMapValueMask");
  std::unordered_map<uint64_t, uint64_t> entries;
  for (uint64_t index = 0; index < count; ++index) {
    const Bytes bucket = Bytes(stored).slice(index * bucket_size, bucket_size);
    for (uint8_t slot = 0; slot < slots; ++slot) {
      if (const auto key = bucket.from(keys).element<uint64_t>(slot); key > deleted_key) {
        entries.emplace(key, bucket.from(values).element<uint64_t>(slot) & value_mask);
      }
    }
  }
  return entries;
}

} // namespace r2rscope
