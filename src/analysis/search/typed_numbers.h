#pragma once

#include "formats/metadata/token.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace r2rscope {

/// A hexadecimal number as people type it, with or without `0x`.
std::optional<uint32_t> parse_hex(std::string_view text);
std::optional<uint64_t> parse_wide_hex(std::string_view text);

/// An address as debuggers and logs write it: also `10860h`, ``00000000`00010860`` or `App.dll+0x10860`, and with
/// punctuation around it.
struct TypedAddress {
  uint64_t value = 0;
  /// If there is one, the value counts from its start.
  std::string_view module;

  static std::optional<TypedAddress> parse(std::string_view text);
  /// False if both have a name, and those differ. Debuggers drop the extension, and some put `_` for a dot.
  bool may_be_in(std::string_view file_name) const;
};

/// Only that of a MethodDef.
std::optional<Token> parse_token(std::string_view text);

} // namespace r2rscope
