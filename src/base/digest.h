#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace r2rscope {

std::array<uint8_t, 20> sha1(std::span<const uint8_t> bytes);
std::array<uint8_t, 32> sha256(std::span<const uint8_t> bytes);

} // namespace r2rscope
