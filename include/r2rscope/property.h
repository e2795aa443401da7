#pragma once

// How a decoded value is called and shown. Formats that differ by target describe their headers as Properties, so
// that a reader need not know the target.

#include <cstdint>
#include <string_view>

namespace r2rscope {

/// How a value looks in text. JSON ignores it.
enum class Style : uint8_t {
  plain,
  /// `0x1A`, as R2RDump writes offsets.
  hex,
  /// `0x001A`
  hex4,
  /// `0x001a2b30`
  address,
  /// A string in capitals.
  upper,
  /// Left out.
  hidden,
};

struct Key {
  /// The JSON key. Empty for what only text shows.
  std::string_view id;
  /// What text puts before the value. May be empty.
  std::string_view label;
  Style style = Style::plain;
};

struct Property {
  enum class Kind : uint8_t { number, flag, string, described_number };

  static Property number(const Key& key, int64_t value, std::string_view brief = {}) {
    return {&key, Kind::number, value, {}, brief};
  }
  static Property flag(const Key& key, bool value, std::string_view brief = {}) {
    return {&key, Kind::flag, value ? 1 : 0, {}, brief};
  }
  static Property string(const Key& key, std::string_view text, std::string_view brief = {}) {
    return {&key, Kind::string, 0, text, brief};
  }
  /// A number in JSON, and `text` otherwise.
  static Property described(const Key& key, int64_t value, std::string_view text, std::string_view brief = {}) {
    return {&key, Kind::described_number, value, text, brief};
  }

  /// The key and the strings outlive the property.
  const Key* key = nullptr;
  Kind kind = Kind::number;
  int64_t value = 0;
  std::string_view text;
  /// Its name in a listing's one-line summary; empty to leave it out of that.
  std::string_view brief;
};

} // namespace r2rscope
