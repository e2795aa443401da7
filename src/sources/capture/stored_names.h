#pragma once

#include "model/short_name.h"

#include <string_view>

namespace r2rscope {

/// For a method that a capture has only as text, as it has an inlinee.
ShortName shorten_stored_name(std::string_view text);

} // namespace r2rscope
