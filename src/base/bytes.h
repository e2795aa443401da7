#pragma once

// Every read of untrusted data goes through Bytes: a view that knows where it lies in its file and which structure
// it holds, so that any failure can name both.

#include "base/error.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace r2rscope {

static_assert(std::endian::native == std::endian::little, "file structures are copied out as they are stored");

class Bytes {
public:
  Bytes() = default;
  explicit Bytes(std::span<const uint8_t> bytes, const char* structure = "data", uint64_t file_offset = 0)
      : data_(bytes.data()), size_(bytes.size()), file_offset_(file_offset), structure_(structure) {}

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  uint64_t file_offset() const { return file_offset_; }
  std::span<const uint8_t> span() const { return {data_, size_}; }
  std::string_view chars() const { return {reinterpret_cast<const char*>(data_), size_}; }

  /// The same bytes, called by another name in errors. The name must be a literal.
  Bytes as(const char* structure) const { return Bytes(span(), structure, file_offset_); }

  bool contains(uint64_t offset, uint64_t count) const { return offset <= size_ && count <= size_ - offset; }

  [[gnu::always_inline]] void require(uint64_t offset, uint64_t count) const {
    if (!contains(offset, count)) [[unlikely]] {
      fail_short(offset, count, size_, file_offset_, structure_);
    }
  }

  Bytes slice(uint64_t offset, uint64_t count) const {
    require(offset, count);
    return Bytes({data_ + offset, count}, structure_, file_offset_ + offset);
  }

  Bytes from(uint64_t offset) const { return slice(offset, offset <= size_ ? size_ - offset : 0); }

  /// As much of the range as there is.
  Bytes clip(uint64_t offset, uint64_t count) const {
    const Bytes rest = from(offset < size_ ? offset : size_);
    return rest.slice(0, count < rest.size_ ? count : rest.size_);
  }

  template <class Value> [[gnu::always_inline]] Value read(uint64_t offset) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    require(offset, sizeof(Value));
    Value value{};
    std::memcpy(&value, data_ + offset, sizeof(Value));
    return value;
  }

  /// These bytes as an array of `Value`.
  template <class Value> Value element(uint64_t index) const { return read<Value>(index * sizeof(Value)); }
  template <class Value> size_t count() const { return size_ / sizeof(Value); }

  /// The text from `offset` to the next NUL, or to the end if there is none.
  std::string_view c_string(uint64_t offset = 0) const;

  bool starts_with(std::string_view magic) const { return chars().starts_with(magic); }

  template <class... Parts> [[noreturn, gnu::always_inline]] void fail(uint64_t offset, const Parts&... parts) const {
    fail_at(structure_, file_offset_ + offset, parts...);
  }

  Error error(Problem problem, uint64_t offset, std::string_view what) const;

private:
  // These are given the fields and not `this`, so that a view or a reader can stay in registers.
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] static void fail_at(const char* structure, uint64_t file_offset,
                                                             const Parts&... parts) {
    throw Bytes({}, structure, file_offset).error(Problem::damaged, 0, concat(parts...));
  }
  [[noreturn, gnu::cold]] static void fail_short(uint64_t offset, uint64_t count, size_t size, uint64_t file_offset,
                                                 const char* structure);

  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
  uint64_t file_offset_ = 0;
  const char* structure_ = "data";
};

/// `alignment` is a power of two.
template <std::unsigned_integral Number> constexpr Number align_up(Number value, size_t alignment) {
  return static_cast<Number>((value + alignment - 1) & ~(alignment - 1));
}

/// Two hexadecimal digits for each byte.
struct HexBytes {
  std::span<const uint8_t> bytes;
};

Text& operator<<(Text& out, HexBytes hex);

} // namespace r2rscope
