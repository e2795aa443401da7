#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace r2rscope {

/// Told how far long work has come. Calls never overlap, but can come from any thread.
using Progress = std::function<void(std::string_view doing, uint64_t done, uint64_t total)>;

} // namespace r2rscope
