#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Raw deflate data.
std::vector<uint8_t> deflate(std::string_view text);

} // namespace r2rscope
