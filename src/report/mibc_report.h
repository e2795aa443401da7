#pragma once

#include "analysis/mibc/profiled_methods.h"
#include "output/sink.h"

namespace r2rscope {

/// Its settings and totals, as members of the record that is open.
void describe_mibc(Sink& sink, const Mibc& profile);

/// `with_data` adds their weights, calls and records.
void describe_profiled_methods(Sink& sink, const Mibc& profile, std::span<const MibcMethod> methods, bool with_data,
                               unsigned jobs, Diagnostics& diagnostics);

void describe_profile_coverage(Sink& sink, const Mibc& profile, const ProfileCoverage& coverage,
                               Diagnostics& diagnostics);

} // namespace r2rscope
