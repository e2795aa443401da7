#pragma once

#include "base/text.h"

#include <r2rscope/property.h>

#include <cstdint>

namespace r2rscope {

struct Styled {
  int64_t value = 0;
  Style style = Style::plain;
};

inline Text& operator<<(Text& out, Styled number) {
  const auto bits = static_cast<uint64_t>(number.value);
  switch (number.value < 0 ? Style::plain : number.style) {
  case Style::hex: return out << "0x" << HexDigits{bits, 1, true};
  case Style::hex4: return out << "0x" << HexDigits{bits, 4, true};
  case Style::address: return out << Hex{bits, 8};
  default: return out << number.value;
  }
}

} // namespace r2rscope
