#pragma once

// Letter case, independent of the locale.

#include <algorithm>
#include <string>
#include <string_view>

namespace r2rscope {

constexpr bool is_upper(char character) { return character >= 'A' && character <= 'Z'; }
constexpr char to_lower(char character) {
  return is_upper(character) ? static_cast<char>(character + ('a' - 'A')) : character;
}
constexpr char to_upper(char character) {
  return character >= 'a' && character <= 'z' ? static_cast<char>(character - ('a' - 'A')) : character;
}

inline std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), to_lower);
  return lowered;
}

} // namespace r2rscope
