#pragma once

// The counterparts of readers.h.

#include "base/text.h"

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace r2rscope {

class ByteWriter {
public:
  ByteWriter() = default;
  ByteWriter(const ByteWriter& other) { append(other.bytes()); }
  ByteWriter(ByteWriter&&) noexcept = default;
  ByteWriter& operator=(const ByteWriter& other) { return *this = ByteWriter(other); }
  ByteWriter& operator=(ByteWriter&&) noexcept = default;
  ~ByteWriter() = default;

  size_t size() const { return bytes_.size(); }
  std::string_view chars() const { return bytes_.view(); }
  std::span<const uint8_t> bytes() const { return {reinterpret_cast<const uint8_t*>(chars().data()), size()}; }
  std::vector<uint8_t> take() {
    std::vector<uint8_t> taken(bytes().begin(), bytes().end());
    clear();
    return taken;
  }
  /// Makes room for this many more bytes.
  void reserve(size_t count) { bytes_.reserve(count); }
  void clear() { bytes_.clear(); }

  void byte(uint8_t value) { bytes_ << static_cast<char>(value); }
  void append(std::string_view chars) { bytes_ << chars; }
  void append(std::span<const uint8_t> bytes) {
    append(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }
  /// Appends a piece of another writer, faster than its bytes would be.
  void append(const ByteWriter& source, TextSpan span) { bytes_.append(source.bytes_, span); }
  void zeros(size_t count) { std::memset(bytes_.extend(count), 0, count); }
  void align(size_t alignment) { zeros((alignment - (size() % alignment)) % alignment); }

  /// The low `count` bytes of `value`, lowest first.
  void little_endian(uint64_t value, unsigned count) { std::memcpy(bytes_.extend(count), &value, sizeof value); }

  template <class Value> void write(const Value& value) {
    bytes_.extend(sizeof(Value));
    patch(size() - sizeof(Value), value);
  }

  /// Replaces what was written at `offset`.
  template <class Value> void patch(size_t offset, const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::memcpy(bytes_.data() + offset, &value, sizeof(Value));
  }

  /// Seven bits a byte, lowest first, with bit 7 set on all but the last.
  void leb128(uint64_t value) {
    // A number's length cannot be predicted, so those that fit four bytes take no branch on it.
    if (value >> 28 == 0) [[likely]] {
      const auto count = static_cast<unsigned>(70 - __builtin_clzll(value | 1)) / 7;
      const uint64_t groups =
          (value & 0x7f) | ((value << 1) & 0x7f00) | ((value << 2) & 0x7f0000) | ((value << 3) & 0x7f000000);
      little_endian(groups | (0x808080U >> (8 * (4 - count))), count);
      return;
    }
    for (; value >= 0x80; value >>= 7) {
      byte(static_cast<uint8_t>(value | 0x80));
    }
    byte(static_cast<uint8_t>(value));
  }

  /// The low `count` bytes of `value`, most significant first.
  void big_endian(uint64_t value, unsigned count) {
    while (count-- > 0) {
      byte(static_cast<uint8_t>(value >> (8 * count)));
    }
  }

private:
  Text bytes_;
};

/// Writes bits, lowest first. The last byte is padded with zeros.
class BitWriter {
public:
  uint64_t position() const { return position_; }
  const std::vector<uint8_t>& bytes() const { return bytes_; }

  /// The low `width` bits of `value`; `width` is at most 32.
  void bits(uint32_t value, unsigned width) {
    uint64_t pending = (value & ((uint64_t{1} << width) - 1)) << (position_ % 8);
    size_t at = position_ / 8;
    position_ += width;
    bytes_.resize((position_ + 7) / 8);
    for (; pending != 0; pending >>= 8) {
      bytes_[at++] |= static_cast<uint8_t>(pending);
    }
  }

  void bit(bool value) { bits(value ? 1 : 0, 1); }

  void append(const BitWriter& other) {
    for (uint64_t done = 0; done < other.position_; done += 8) {
      bits(other.bytes_[done / 8], other.position_ - done < 8 ? static_cast<unsigned>(other.position_ - done) : 8);
    }
  }

  void align_to_byte() { position_ = bytes_.size() * 8; }

private:
  std::vector<uint8_t> bytes_;
  uint64_t position_ = 0;
};

/// Writes the numbers that NibbleReader reads.
class NibbleWriter {
public:
  const std::vector<uint8_t>& bytes() const { return bits_.bytes(); }

  void number(uint32_t value) {
    unsigned shift = 0;
    while ((value >> shift) > 7) {
      shift += 3;
    }
    for (; shift > 0; shift -= 3) {
      bits_.bits(8 | ((value >> shift) & 7), 4);
    }
    bits_.bits(value & 7, 4);
  }

  /// Any value but the lowest, whose magnitude does not fit.
  void signed_number(int32_t value) {
    const auto bits = static_cast<uint32_t>(value);
    number(value < 0 ? ((0 - bits) << 1) | 1 : bits << 1);
  }

private:
  BitWriter bits_;
};

} // namespace r2rscope
