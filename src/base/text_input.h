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

/// Visits each line of standard input that is not blank, without the spaces around it, as soon as it is whole.
/// Calls `before_waiting` each time that it has visited all that has come.
void for_each_input_line(const std::function<void(std::string_view)>& visit,
                         const std::function<void()>& before_waiting);

} // namespace r2rscope
