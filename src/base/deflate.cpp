#include "base/deflate.h"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace r2rscope {

std::vector<uint8_t> deflate(std::string_view text) {
  constexpr int level = 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (compressor == nullptr) {
    throw std::bad_alloc();
  }
  std::vector<uint8_t> packed(libdeflate_deflate_compress_bound(compressor.get(), text.size()));
  packed.resize(libdeflate_deflate_compress(compressor.get(), text.data(), text.size(), packed.data(), packed.size()));
  return packed;
}

} // namespace r2rscope
