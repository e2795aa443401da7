#include "base/inflate.h"

#include "base/limits.h"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace r2rscope {

std::vector<uint8_t> inflate(Bytes packed, uint64_t size) {
  // Deflate cannot do better than this, so a false size is refused before any memory is taken.
  constexpr uint64_t best_ratio = 1032;
  if (size > limits::inflated_size) {
    throw packed.error(Problem::limit, 0,
                       concat("unpacks to ", size, " bytes, past the limit of ", limits::inflated_size >> 20, " MiB"));
  }
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (decompressor == nullptr) {
    throw std::bad_alloc();
  }
  std::vector<uint8_t> unpacked(size <= packed.size() * best_ratio ? size : 0);
  if (unpacked.size() != size || libdeflate_deflate_decompress(decompressor.get(), packed.data(), packed.size(),
                                                               unpacked.data(), size, nullptr) != LIBDEFLATE_SUCCESS) {
    packed.fail(0, "does not unpack to the ", size, " bytes that it claims");
  }
  return unpacked;
}

} // namespace r2rscope
