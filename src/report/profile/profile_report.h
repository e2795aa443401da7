#pragma once

#include "analysis/profile/profile.h"
#include "output/sink.h"

namespace r2rscope {

/// For JSON. Each ranking has at most `top` rows.
void describe_profile(Sink& sink, const Profile& profile, size_t top);

/// For text.
void describe_profile_tables(Sink& sink, const Profile& profile, size_t top);

/// A line for each stack, as flamegraph.pl and speedscope read.
void write_folded_stacks(Sink& sink, const Profile& profile);

/// A gzipped profile.proto.
void write_pprof(Sink& sink, const Profile& profile);

} // namespace r2rscope
