#pragma once

// The "native format" that ReadyToRun's look-up tables are made of, as the runtime's nativeformatreader.h reads it.

#include "base/readers.h"

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

namespace native_detail {

struct Number {
  uint32_t bits;
  unsigned width;
};

/// The count of low one bits in the first byte is the count of further bytes.
[[gnu::always_inline]] inline Number read_number(ByteReader& reader) {
  const uint8_t first = reader.byte();
  if ((first & 1) == 0) {
    return {uint32_t{first} >> 1, 7};
  }
  if ((first & 2) == 0) {
    return {(uint32_t{first} >> 2) | (uint32_t{reader.byte()} << 6), 14};
  }
  const auto more = static_cast<unsigned>(std::countr_one(first));
  if (more > 4) {
    reader.bytes().fail(reader.position() - 1, "has a number that starts with ", Hex{first});
  }
  if (more == 4) {
    return {reader.read<uint32_t>(), 32};
  }
  uint32_t bits = first;
  for (unsigned index = 1; index <= more; ++index) {
    bits |= uint32_t{reader.byte()} << (8 * index);
  }
  return {bits >> (more + 1), 7 * (more + 1)};
}

} // namespace native_detail

[[gnu::always_inline]] inline uint32_t read_native_unsigned(ByteReader& reader) {
  return native_detail::read_number(reader).bits;
}

inline int32_t read_native_signed(ByteReader& reader) {
  const native_detail::Number number = native_detail::read_number(reader);
  return static_cast<int32_t>(sign_extend(number.bits, number.width));
}

/// Reads a distance, and moves the reader that far back from where the distance was stored.
void follow_back_reference(ByteReader& reader);

/// A sparse array: blocks of 16 elements, each a small binary tree.
class NativeArray {
public:
  NativeArray() = default;
  explicit NativeArray(Bytes section);

  uint32_t size() const { return size_; }
  /// A reader over the section that stands at the element, if there is one.
  std::optional<ByteReader> find(uint32_t index) const;

private:
  Bytes section_;
  size_t base_ = 0;
  uint32_t size_ = 0;
  unsigned offset_size_log2_ = 0;
};

/// Where each entry of the hash table at `position` starts, in stored order.
std::vector<uint32_t> native_hashtable_entries(Bytes section, size_t position = 0);

} // namespace r2rscope
