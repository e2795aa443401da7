#pragma once

#include <span>
#include <string>
#include <string_view>

namespace r2rscope {

/// Runs a program from the PATH, without a shell, and returns what it makes of `input`. Its errors go to ours.
/// Throws if it cannot be started or does not succeed.
std::string filter_through(std::span<const std::string> command, std::string_view input);

} // namespace r2rscope
