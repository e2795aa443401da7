#pragma once

// Text as editors and shells save it: UTF-8 or UTF-16, with a byte order mark or not, and with any line ending.

#include "base/bytes.h"

#include <functional>
#include <string>
#include <string_view>

namespace r2rscope {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

/// UTF-8 without a mark. UTF-16 is known by its mark; any other bytes are kept as they are.
std::string decode_text(Bytes bytes);

/// Whether it starts with the mark of UTF-16.
bool is_utf16(Bytes bytes);

} // namespace r2rscope
