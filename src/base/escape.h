#pragma once

// Text from an input must stay text: nothing in it may move a terminal's cursor, reorder a line or break an encoding.

#include "base/text.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace r2rscope {

/// UTF-8 from an input. Control and direction characters print as `\u001b`, and invalid bytes as `\xff`.
/// Escaping twice changes nothing more.
struct Escaped {
  std::string_view text;
};

/// Little-endian UTF-16 from an input, printed as a C# string literal.
struct StringLiteral {
  std::span<const uint8_t> utf16;
};

Text& operator<<(Text& out, Escaped escaped);
Text& operator<<(Text& out, StringLiteral literal);

} // namespace r2rscope
