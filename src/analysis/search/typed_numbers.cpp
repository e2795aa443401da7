#include "analysis/search/typed_numbers.h"

#include <algorithm>
#include <charconv>

namespace r2rscope {

std::optional<uint32_t> parse_hex(std::string_view text) {
  const std::optional<uint64_t> value = parse_wide_hex(text);
  return value && *value <= UINT32_MAX ? std::optional(static_cast<uint32_t>(*value)) : std::nullopt;
}

std::optional<uint64_t> parse_wide_hex(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(" \t\r\n") + 1));
  text.remove_prefix(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, 16);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<Token> parse_token(std::string_view text) {
  const std::optional<uint32_t> number = parse_hex(text);
  return number && table_of(Token{*number}) == Table::method_def ? std::optional(Token{*number}) : std::nullopt;
}

} // namespace r2rscope
