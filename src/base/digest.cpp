#include "base/digest.h"

extern "C" {
#include <sha1.h>
#include <sha2.h>
}

namespace r2rscope {

std::array<uint8_t, 20> sha1(std::span<const uint8_t> bytes) {
  std::array<uint8_t, SHA1_DIGEST_LENGTH> digest{};
  SHA1_CTX context{};
  SHA1Init(&context);
  SHA1Update(&context, bytes.data(), bytes.size());
  SHA1Final(digest.data(), &context);
  return digest;
}

std::array<uint8_t, 32> sha256(std::span<const uint8_t> bytes) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA2_CTX context{};
  SHA256Init(&context);
  SHA256Update(&context, bytes.data(), bytes.size());
  SHA256Final(digest.data(), &context);
  return digest;
}

} // namespace r2rscope
