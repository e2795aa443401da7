#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

enum class DigestKind : uint8_t { sha1, sha256, sha384, sha512 };

std::vector<uint8_t> digest_of(DigestKind kind, std::span<const uint8_t> bytes);

} // namespace r2rscope
