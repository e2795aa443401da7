#pragma once

// Write guards for the files whose names the user did not choose. Each lets only an earlier one of its kind go.

#include "base/output.h"

namespace r2rscope {

/// What a companion's debug info says that it was made by.
constexpr std::string_view producer_name = "r2rscope";

std::string_view spare_all_but_companions(const InputFile& existing);
std::string_view spare_all_but_il_listings(const InputFile& existing);
std::string_view spare_all_but_perf_maps(const InputFile& existing);

} // namespace r2rscope
