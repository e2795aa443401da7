#pragma once

#include "analysis/startup/cause.h"

#include <string_view>

namespace r2rscope {

/// For a method that is in no metadata. No event says who made it, but the libraries that emit code each have a way of
/// naming it. `assembly` is the one that the method was attached to.
FoundCause explain_emitted(std::string_view name, std::string_view assembly);

} // namespace r2rscope
