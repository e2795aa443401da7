#pragma once

#include "base/text.h"

#include <cstdint>
#include <span>

namespace r2rscope {

struct Base64 {
  std::span<const uint8_t> bytes;
};

inline Text& operator<<(Text& out, Base64 data) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < data.bytes.size(); at += 3) {
    const size_t left = data.bytes.size() - at;
    uint32_t bits = 0;
    for (size_t index = 0; index < 3; ++index) {
      bits = (bits << 8) | (index < left ? data.bytes[at + index] : 0U);
    }
    for (size_t index = 0; index < 4; ++index) {
      out << (index <= left ? digits[(bits >> (18 - (6 * index))) & 63] : '=');
    }
  }
  return out;
}

} // namespace r2rscope
