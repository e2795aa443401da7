#include "base/escape.h"

#include <utf8/core.h>
#include <utf8/unchecked.h>

namespace r2rscope {
namespace {

bool is_plain_ascii(std::string_view text) {
  // Nearly every name passes, so this takes eight characters at a time and has no early exit.
  constexpr uint64_t each_byte = 0x0101010101010101;
  uint64_t unusual = 0;
  const auto check = [&](uint64_t word) { unusual |= word | (word + each_byte) | (word - (each_byte * ' ')); };
  const auto load = [&]<class Word>(Word word, size_t offset) {
    std::memcpy(&word, text.data() + offset, sizeof word);
    return uint64_t{word};
  };
  if (text.size() >= 8) {
    for (size_t offset = 0; offset + 8 < text.size(); offset += 8) {
      check(load(uint64_t{}, offset));
    }
    check(load(uint64_t{}, text.size() - 8));
  } else if (text.size() >= 4) {
    check(load(uint32_t{}, 0) | (load(uint32_t{}, text.size() - 4) << 32));
  } else {
    for (const char character : text) {
      check(static_cast<uint8_t>(character) * each_byte);
    }
  }
  return (unusual & (each_byte * 0x80)) == 0;
}

bool must_escape(uint32_t code) {
  const auto within = [code](uint32_t first, uint32_t last) { return code >= first && code <= last; };
  const bool control = code < 0x20 || within(0x7f, 0x9f);
  const bool direction_or_line =
      code == 0x61c || within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool not_a_character = within(0xd800, 0xdfff) || code == 0xfeff || within(0xfffe, 0xffff);
  return control || direction_or_line || not_a_character;
}

void append_code_point(Text& out, uint32_t code) {
  if (must_escape(code)) {
    out << "\\u" << HexDigits{code, 4};
    return;
  }
  constexpr size_t longest = 4;
  char* at = out.extend(longest);
  out.truncate(out.size() - longest + static_cast<size_t>(utf8::unchecked::append(code, at) - at));
}

} // namespace

Text& operator<<(Text& out, Escaped escaped) {
  if (is_plain_ascii(escaped.text)) {
    return out << escaped.text;
  }
  const auto* at = escaped.text.begin();
  while (at != escaped.text.end()) {
    for (const auto* invalid = utf8::find_invalid(at, escaped.text.end()); at != invalid;) {
      append_code_point(out, utf8::unchecked::next(at));
    }
    if (at != escaped.text.end()) {
      out << "\\x" << HexDigits{static_cast<uint8_t>(*at++), 2};
    }
  }
  return out;
}

Text& operator<<(Text& out, StringLiteral literal) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view spelled = "\"\\nrt";
  const size_t count = literal.utf16.size() / 2;
  const auto unit = [&](size_t index) -> uint32_t {
    return index < count ? literal.utf16[2 * index] | (uint32_t{literal.utf16[(2 * index) + 1]} << 8) : 0;
  };
  out << '"';
  for (size_t index = 0; index < count; ++index) {
    uint32_t code = unit(index);
    // .NET strings may hold lone surrogates, which no converter passes through; those are escaped.
    if ((code & 0xfc00) == 0xd800 && (unit(index + 1) & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(++index) & 0x3ff);
    }
    if (const size_t which = code < 0x80 ? special.find(static_cast<char>(code)) : std::string_view::npos;
        which != std::string_view::npos) {
      out << '\\' << spelled[which];
    } else {
      append_code_point(out, code);
    }
  }
  return out << '"';
}

} // namespace r2rscope
