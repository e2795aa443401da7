#include "base/deflate.h"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace r2rscope {
namespace {

std::vector<uint8_t> compress_with(auto* bound, auto* compress, std::string_view text) {
  constexpr int level = 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (compressor == nullptr) {
    throw std::bad_alloc();
  }
  std::vector<uint8_t> packed(bound(compressor.get(), text.size()));
  packed.resize(compress(compressor.get(), text.data(), text.size(), packed.data(), packed.size()));
  return packed;
}

} // namespace

std::vector<uint8_t> deflate(std::string_view text) {
  return compress_with(libdeflate_deflate_compress_bound, libdeflate_deflate_compress, text);
}

std::vector<uint8_t> gzip(std::string_view text) {
  return compress_with(libdeflate_gzip_compress_bound, libdeflate_gzip_compress, text);
}

} // namespace r2rscope
