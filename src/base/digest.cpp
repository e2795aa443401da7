#include "base/digest.h"

extern "C" {
#include <sha1.h>
#include <sha2.h>
}

namespace r2rscope {
namespace {

template <class Context>
std::vector<uint8_t> run_digest(std::span<const uint8_t> bytes, size_t size, void (*start)(Context*),
                                void (*add)(Context*, const uint8_t*, size_t), void (*finish)(uint8_t*, Context*)) {
  std::vector<uint8_t> digest(size);
  Context context{};
  start(&context);
  add(&context, bytes.data(), bytes.size());
  finish(digest.data(), &context);
  return digest;
}

} // namespace

std::vector<uint8_t> digest_of(DigestKind kind, std::span<const uint8_t> bytes) {
  switch (kind) {
  case DigestKind::sha1: return run_digest(bytes, SHA1_DIGEST_LENGTH, SHA1Init, SHA1Update, SHA1Final);
  case DigestKind::sha256: return run_digest(bytes, SHA256_DIGEST_LENGTH, SHA256Init, SHA256Update, SHA256Final);
  case DigestKind::sha384: return run_digest(bytes, SHA384_DIGEST_LENGTH, SHA384Init, SHA384Update, SHA384Final);
  case DigestKind::sha512: break;
  }
  return run_digest(bytes, SHA512_DIGEST_LENGTH, SHA512Init, SHA512Update, SHA512Final);
}

} // namespace r2rscope
