#pragma once

#include <string_view>

namespace r2rscope {

/// Empty if the variable is not set.
std::string_view environment(const char* name);

/// Whether standard error is a terminal that can redraw a line.
bool can_show_progress();

} // namespace r2rscope
