#pragma once

// An append-only character buffer. Listings run to a hundred megabytes, and plain appends are several times faster
// than streams or format strings.

#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace r2rscope {

/// Hexadecimal digits with no prefix, zero-padded to `width`.
struct HexDigits {
  uint64_t value = 0;
  unsigned width = 1;
  bool upper = false;
};

/// `0x` and lower-case digits.
struct Hex {
  uint64_t value = 0;
  unsigned width = 1;
};

/// `+0x10` or `-0x10`, as in an address expression; nothing for zero.
struct Displacement {
  int64_t value = 0;
};

/// A piece of a Text that stays valid when the Text grows.
struct TextSpan {
  uint32_t offset = 0;
  uint32_t size = 0;
};

class Text {
public:
  Text() = default;
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  Text(Text&& other) noexcept;
  Text& operator=(Text&& other) noexcept;
  ~Text() = default;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_.get(), size_}; }
  std::string_view view(TextSpan span) const { return {data_.get() + span.offset, span.size}; }
  char* data() { return data_.get(); }
  std::string str() const { return std::string(view()); }

  /// What was appended since the size was `start`.
  TextSpan since(size_t start) const { return {static_cast<uint32_t>(start), static_cast<uint32_t>(size_ - start)}; }

  void clear() { size_ = 0; }
  void truncate(size_t size) { size_ = size; }
  /// Makes room for this many more characters.
  void reserve(size_t count) {
    extend(count);
    size_ -= count;
  }

  /// Appends `count` characters for the caller to fill. It may also write to the 32 after them.
  char* extend(size_t count) {
    if (count + block > capacity_ - size_) [[unlikely]] {
      grow(count);
    }
    char* at = data_.get() + size_;
    size_ += count;
    return at;
  }

  void spaces(size_t count) {
    char* at = extend(count);
    std::memset(at, ' ', block);
    if (count > block) [[unlikely]] {
      std::memset(at, ' ', count);
    }
  }

  /// Appends a piece of another Text, faster than its view would be.
  void append(const Text& source, TextSpan span) {
    if (source.data_ == nullptr) [[unlikely]] {
      return;
    }
    char* at = extend(span.size);
    copy_blocks(at, source.data_.get() + span.offset, span.size);
  }

  class Cursor;

  void prefetch(TextSpan span) const { __builtin_prefetch(data_.get() + span.offset); }

  Text& operator<<(std::string_view text) {
    if (!text.empty()) {
      copy(extend(text.size()), text.data(), text.size());
    }
    return *this;
  }

  Text& operator<<(char character) {
    *extend(1) = character;
    return *this;
  }

  template <std::integral Number> Text& operator<<(Number number) {
    if (number >= 0 && number < 100) [[likely]] {
      const auto small = static_cast<unsigned>(number);
      const unsigned digits = small < 10 ? '0' + small : ('0' + (small / 10)) | (('0' + (small % 10)) << 8);
      std::memcpy(extend(small < 10 ? 1 : 2), &digits, sizeof digits);
      return *this;
    }
    constexpr size_t longest = 20;
    char* at = extend(longest);
    size_ = static_cast<size_t>(std::to_chars(at, at + longest, number).ptr - data_.get());
    return *this;
  }

  Text& operator<<(HexDigits number) {
    const auto needed = static_cast<unsigned>(67 - __builtin_clzll(number.value | 1)) / 4;
    unsigned count = needed > number.width ? needed : number.width;
    const char* digits = number.upper ? "0123456789ABCDEF" : "0123456789abcdef";
    char* at = extend(count);
    if (count <= 8) {
      const uint64_t word =
          eight_hex_digits(static_cast<uint32_t>(number.value << (4 * (8 - count))), number.upper ? 'A' : 'a');
      std::memcpy(at, &word, sizeof word);
      return *this;
    }
    for (uint64_t rest = number.value; count > 0; rest >>= 4) {
      at[--count] = digits[rest & 15];
    }
    return *this;
  }

  Text& operator<<(Hex number) { return *this << "0x" << HexDigits{number.value, number.width}; }
  Text& operator<<(Displacement displacement);
  /// The shortest form that reads back as the same value.
  Text& operator<<(float number);
  Text& operator<<(double number);

private:
  /// There is always this much room after the end. Most pieces are short, and writing a fixed size past them costs
  /// less than a call or a loop whose length the processor cannot predict.
  static constexpr size_t block = 32;

  static void copy_blocks(char* to, const char* from, size_t count) {
    std::memcpy(to, from, block);
#pragma GCC unroll 1
    for (size_t done = block; done < count; done += block) {
      std::memcpy(to + done, from + done, block);
    }
  }

  /// Two moves that overlap cover any length from `Word` to twice that.
  template <class Word> static void copy_ends(char* to, const char* from, size_t count) {
    std::memcpy(to, from, sizeof(Word));
    std::memcpy(to + count - sizeof(Word), from + count - sizeof(Word), sizeof(Word));
  }

  static void copy(char* to, const char* from, size_t count) {
    if (__builtin_constant_p(count) != 0 || count > 16) {
      std::memcpy(to, from, count);
    } else if (count >= 8) {
      copy_ends<uint64_t>(to, from, count);
    } else if (count >= 4) {
      copy_ends<uint32_t>(to, from, count);
    } else {
      to[0] = from[0];
      to[count / 2] = from[count / 2];
      to[count - 1] = from[count - 1];
    }
  }

  /// In the order that they are printed, without a branch.
  static uint64_t eight_hex_digits(uint32_t value, uint64_t ten) {
    uint64_t nibbles = value;
    nibbles = (nibbles | (nibbles << 16)) & 0x0000ffff0000ffff;
    nibbles = (nibbles | (nibbles << 8)) & 0x00ff00ff00ff00ff;
    nibbles = (nibbles | (nibbles << 4)) & 0x0f0f0f0f0f0f0f0f;
    const uint64_t is_letter = ((nibbles + 0x0606060606060606) >> 4) & 0x0101010101010101;
    return __builtin_bswap64(nibbles + 0x3030303030303030 + (is_letter * (ten - '0' - 10)));
  }

  void grow(size_t extra);

  using Storage = char[]; // NOLINT(modernize-avoid-c-arrays): a vector would zero what is about to be overwritten.

  std::unique_ptr<Storage> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// Appends to a Text without a test for each piece. Every write of a character could change a Text's own fields, for
/// all that a compiler knows, while this lives in a register.
class Text::Cursor {
public:
  /// Nothing else may touch `text` while this lasts, and it must add no more than `room` characters.
  Cursor(Text& text, size_t room) : text_(text), at_(text.extend(room)) {}
  Cursor(const Cursor&) = delete;
  Cursor(Cursor&&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  Cursor& operator=(Cursor&&) = delete;
  ~Cursor() { text_.size_ = static_cast<size_t>(at_ - text_.data_.get()); }

  /// `count` is at most 32.
  void spaces(size_t count) {
    std::memset(at_, ' ', block);
    at_ += count;
  }

  /// A piece of a Text that is not empty.
  void append(const char* from, size_t count) {
    copy_blocks(at_, from, count);
    at_ += count;
  }

  void hex(uint32_t value) {
    const uint64_t digits = eight_hex_digits(value, 'a');
    *this << std::string_view(reinterpret_cast<const char*>(&digits), sizeof digits);
  }

  Cursor& operator<<(std::string_view text) {
    std::memcpy(at_, text.data(), text.size());
    at_ += text.size();
    return *this;
  }

private:
  Text& text_;
  char* at_;
};

/// Prints nothing the first time it is appended, and its text after that.
class Separator {
public:
  explicit Separator(std::string_view text = ", ") : text_(text) {}

  friend Text& operator<<(Text& out, Separator& separator) {
    if (separator.used_) {
      out << separator.text_;
    }
    separator.used_ = true;
    return out;
  }

  bool used() const { return used_; }

private:
  std::string_view text_;
  bool used_ = false;
};

template <class... Parts> std::string concat(const Parts&... parts) {
  Text text;
  (text << ... << parts);
  return text.str();
}

} // namespace r2rscope
