#pragma once

#include "analysis/profile/profile.h"
#include "output/sink.h"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// One sentence, in two lines.
inline constexpr auto profile_caveat = std::to_array<std::string_view>(
    {"The JIT records only where statements start, so code that it moved counts for the statement before it,",
     "and an inlinee that is one expression counts for the statement that calls it."});

/// How many samples there are, and of what.
std::string profile_summary(const Profile& profile);
/// The indices of those that have time of their own, by that.
std::vector<uint32_t> hottest_functions(const Profile& profile);
/// By their time with what they call. The host and the runtime start every thread, and would fill this ranking.
std::vector<uint32_t> hottest_managed_methods(const Profile& profile);

/// For JSON. Each ranking has at most `top` rows.
void describe_profile(Sink& sink, const Profile& profile, size_t top);

/// For text.
void describe_profile_tables(Sink& sink, const Profile& profile, size_t top);

/// A line for each stack, as flamegraph.pl and speedscope read.
void write_folded_stacks(Sink& sink, const Profile& profile);

/// A gzipped profile.proto.
void write_pprof(Sink& sink, const Profile& profile);

} // namespace r2rscope
