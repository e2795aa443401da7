#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Raw deflate data.
std::vector<uint8_t> deflate(std::string_view text);

/// The same, as a .gz file.
std::vector<uint8_t> gzip(std::string_view text);

} // namespace r2rscope
