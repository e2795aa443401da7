#pragma once

#include <functional>
#include <string_view>

namespace r2rscope {

/// Visits each line of standard input that is not blank, without the spaces around it, as soon as it is whole.
/// Calls `before_waiting` each time that it has visited all that has come.
void for_each_input_line(const std::function<void(std::string_view)>& visit,
                         const std::function<void()>& before_waiting);

} // namespace r2rscope
