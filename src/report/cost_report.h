#pragma once

#include "analysis/search/select_methods.h"
#include "base/diagnostics.h"
#include "output/sink.h"

#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// What `describe_method_costs` takes for its counts.
std::vector<std::string> cost_names();

/// The methods with what they allocate, check and call. Only those that have some of each of the `required` counts.
void describe_method_costs(Sink& sink, const MethodSelection& selection, std::span<const std::string> required,
                           Diagnostics& diagnostics);

} // namespace r2rscope
