// The JIT's names for the runtime's helpers. The runtime publishes only a few, but both have a table of them all, by
// the same numbers, and those few show where the runtime's is.
#pragma once

#include "sources/process/contract.h"

namespace r2rscope {

constexpr std::string_view helper_prefix = "CORINFO_HELP_";

/// By the address of each one's entry point. Of several names for one, the first. None before .NET 11.
std::map<uint64_t, std::string> find_helpers(const Contract& runtime);

/// Those that the runtime publishes. Several can have one address.
std::vector<std::pair<uint64_t, std::string>> published_helpers(const Contract& runtime);

} // namespace r2rscope
