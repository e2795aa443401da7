#pragma once

#include "formats/metadata/token.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace r2rscope {

/// A hexadecimal number as people type it, with or without `0x`.
std::optional<uint32_t> parse_hex(std::string_view text);
std::optional<uint64_t> parse_wide_hex(std::string_view text);

/// Only that of a MethodDef.
std::optional<Token> parse_token(std::string_view text);

} // namespace r2rscope
