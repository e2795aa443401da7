#include "analysis/search/typed_numbers.h"

#include "base/ascii.h"

#include <algorithm>
#include <charconv>
#include <string>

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

std::optional<TypedAddress> TypedAddress::parse(std::string_view text) {
  // Programs send millions of plain ones.
  if (const std::optional<uint64_t> plain = parse_wide_hex(text)) {
    return TypedAddress{*plain, {}};
  }
  text.remove_prefix(std::min(text.find_first_not_of(" \t([<'\""), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(" \t\r\n.,;:)]>'\"") + 1));
  std::string_view module;
  if (const size_t plus = text.rfind('+'); plus != std::string_view::npos) {
    module = text.substr(0, plus);
    module.remove_suffix(module.size() - (module.find_last_not_of(" (") + 1));
    module.remove_prefix(module.find_last_of("/\\") + 1);
    text.remove_prefix(plus + 1);
  }
  text.remove_suffix(text.ends_with('h') || text.ends_with('H') ? 1 : 0);
  std::string digits(text);
  // WinDbg parts the halves of 64 bits.
  if (constexpr size_t half = 8; digits.size() > half + 1 && digits[digits.size() - half - 1] == '`') {
    digits.erase(digits.size() - half - 1, 1);
  }
  const std::optional<uint64_t> value = parse_wide_hex(digits);
  return value ? std::optional(TypedAddress{*value, module}) : std::nullopt;
}

bool TypedAddress::may_be_in(std::string_view file_name) const {
  const auto folded = [](char character) { return character == '_' ? '.' : to_lower(character); };
  const auto is_named = [&](std::string_view name) { return std::ranges::equal(module, name, {}, folded, folded); };
  return module.empty() || file_name.empty() || is_named(file_name) ||
         is_named(file_name.substr(0, file_name.rfind('.')));
}

std::optional<Token> parse_token(std::string_view text) {
  const std::optional<uint32_t> number = parse_hex(text);
  return number && table_of(Token{*number}) == Table::method_def ? std::optional(Token{*number}) : std::nullopt;
}

} // namespace r2rscope
