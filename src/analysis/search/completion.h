#pragma once

#include "model/code_source.h"

#include <set>
#include <string>
#include <string_view>

namespace r2rscope {

/// The names that go on from the start of a pattern, each up to its next dot.
std::set<std::string> complete_pattern(const CodeSource& image, std::string_view typed);

} // namespace r2rscope
