#pragma once

#include "base/bytes.h"

#include <cstdint>
#include <vector>

namespace r2rscope {

/// What comes of decoding a blob and encoding its values again.
enum class RoundTrip : uint8_t { same_bytes, same_value, different };

/// `stored` is exactly one blob. Throws what the codec throws.
template <class Decode, class Encode> RoundTrip round_trip(Bytes stored, const Decode& decode, const Encode& encode) {
  const auto value = decode(stored);
  const std::vector<uint8_t> encoded = encode(value);
  if (Bytes(encoded).chars() == stored.chars()) {
    return RoundTrip::same_bytes;
  }
  return decode(Bytes(encoded)) == value ? RoundTrip::same_value : RoundTrip::different;
}

} // namespace r2rscope
