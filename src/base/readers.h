#pragma once

// Cursors over Bytes, in the three units that .NET's formats use: bytes, nibbles and bits.

#include "base/bytes.h"

#include <cstdint>

namespace r2rscope {

class ByteReader {
public:
  /// The view is copied by fields. Copying it whole, just after they were stored, would stall the processor.
  explicit ByteReader(const Bytes& bytes, size_t position = 0) : bytes_(bytes.from(0)), position_(position) {}

  const Bytes& bytes() const { return bytes_; }
  size_t position() const { return position_; }
  size_t remaining() const { return position_ < bytes_.size() ? bytes_.size() - position_ : 0; }
  bool at_end() const { return position_ >= bytes_.size(); }
  void seek(size_t position) { position_ = position; }

  template <class Value> [[gnu::always_inline]] Value read() {
    const auto value = bytes_.read<Value>(position_);
    position_ += sizeof(Value);
    return value;
  }

  [[gnu::always_inline]] uint8_t byte() { return read<uint8_t>(); }
  uint8_t peek() const { return bytes_.read<uint8_t>(position_); }

  Bytes take(uint64_t count) {
    const Bytes taken = bytes_.slice(position_, count);
    position_ += count;
    return taken;
  }

  /// The next `count` bytes, most significant first, shifted in below `high`.
  [[gnu::always_inline]] uint64_t big_endian(unsigned count, uint64_t high = 0) {
    for (const uint8_t next : take(count).span()) {
      high = (high << 8) | next;
    }
    return high;
  }

  /// Seven bits a byte, lowest first, with bit 7 set on all but the last.
  uint64_t leb128() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t group = byte();
      value |= uint64_t{group & 0x7fU} << shift;
      if (group < 0x80) {
        return value;
      }
    }
    fail("has a number wider than 64 bits");
  }

  /// Returns `count` if that many items, of a byte or more each, can follow.
  uint32_t checked_count(uint32_t count) const {
    if (count > remaining()) {
      fail("counts ", count, " items, more than its bytes can hold");
    }
    return count;
  }

  template <class... Parts> [[noreturn, gnu::always_inline]] void fail(const Parts&... parts) const {
    bytes_.fail(position_, parts...);
  }

private:
  Bytes bytes_;
  size_t position_;
};

/// Reads the numbers of the runtime's nibblestream.h: three value bits a nibble, most significant group first, with
/// bit 3 set on all but the last. The low nibble of a byte comes first.
class NibbleReader {
public:
  explicit NibbleReader(Bytes bytes) : bytes_(bytes) {}

  /// Where the next byte-aligned part starts.
  size_t bytes_used() const { return (position_ + 1) / 2; }

  [[gnu::always_inline]] uint32_t number() {
    // Nearly every number has at most four nibbles, and finding the last of them needs no branch.
    if (bytes_.size() >= sizeof(uint32_t)) [[likely]] {
      // Near the end, the window is the last four bytes, and what lies past them reads as unfinished.
      const size_t first = std::min(position_ / 2, bytes_.size() - sizeof(uint32_t));
      const auto window =
          static_cast<uint32_t>((bytes_.read<uint32_t>(first) | 0xffffffff00000000) >> (4 * (position_ - (2 * first))));
      if (const uint32_t ends = ~window & 0x8888; ends != 0) [[likely]] {
        const auto groups = (static_cast<unsigned>(std::countr_zero(ends)) / 4) + 1;
        position_ += groups;
        const uint32_t four =
            ((window & 7) << 9) | ((window & 0x70) << 2) | ((window & 0x700) >> 5) | ((window >> 12) & 7);
        return four >> (3 * (4 - groups));
      }
    }
    uint64_t value = 0;
    for (unsigned groups = 0; groups < 11; ++groups) {
      const unsigned nibble = bytes_.read<uint8_t>(position_ / 2) >> (position_ % 2 * 4);
      ++position_;
      value = (value << 3) | (nibble & 7);
      if ((nibble & 8) == 0 && value <= UINT32_MAX) {
        return static_cast<uint32_t>(value);
      }
    }
    fail("has a number wider than 32 bits");
  }

  int32_t signed_number() {
    const uint32_t stored = number();
    const auto magnitude = static_cast<int32_t>(stored >> 1);
    return (stored & 1) != 0 ? -magnitude : magnitude;
  }

  /// Sixteen nibbles that are all value, the lowest first.
  uint64_t handle() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 4, ++position_) {
      value |= uint64_t{(bytes_.read<uint8_t>(position_ / 2) >> (position_ % 2 * 4)) & 15U} << shift;
    }
    return value;
  }

  /// Reads a count of items that take at least `bits_each` bits.
  uint32_t count(unsigned bits_each) {
    const uint32_t items = number();
    if (uint64_t{items} * bits_each > ((bytes_.size() * 2) - position_) * 4) {
      fail("counts ", items, " items, more than its bytes can hold");
    }
    return items;
  }

  template <class... Parts> [[noreturn, gnu::always_inline]] void fail(const Parts&... parts) const {
    bytes_.fail(position_ / 2, parts...);
  }

private:
  Bytes bytes_;
  size_t position_ = 0;
};

/// Reads bits, lowest first.
class BitReader {
public:
  explicit BitReader(Bytes bytes) : bytes_(bytes) {}

  const Bytes& bytes() const { return bytes_; }
  uint64_t position() const { return position_; }
  uint64_t remaining() const { return position_ < bytes_.size() * 8 ? (bytes_.size() * 8) - position_ : 0; }
  void seek(uint64_t position) { position_ = position; }

  /// `width` is at most 32.
  uint32_t bits(unsigned width) {
    const uint64_t at = position_ / 8;
    uint64_t window = 0;
    if (bytes_.contains(at, sizeof window)) [[likely]] {
      std::memcpy(&window, bytes_.data() + at, sizeof window);
    } else if (width > 0) {
      const Bytes last = bytes_.slice(at, ((position_ % 8) + width + 7) / 8);
      for (size_t index = 0; index < last.size(); ++index) {
        window |= uint64_t{last.data()[index]} << (8 * index);
      }
    }
    window >>= position_ % 8;
    position_ += width;
    return static_cast<uint32_t>(window & ((uint64_t{1} << width) - 1));
  }

  bool bit() { return bits(1) != 0; }

  template <class... Parts> [[noreturn, gnu::always_inline]] void fail(const Parts&... parts) const {
    bytes_.fail(position_ / 8, parts...);
  }

private:
  Bytes bytes_;
  uint64_t position_ = 0;
};

/// The low `width` bits of `value`, read as a two's complement number.
constexpr int64_t sign_extend(uint64_t value, unsigned width) {
  return static_cast<int64_t>(value << (64 - width)) >> (64 - width);
}

} // namespace r2rscope
