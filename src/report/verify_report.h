#pragma once

#include "analysis/verify/verify_files.h"
#include "output/sink.h"

#include <string_view>

namespace r2rscope {

Sink::Scope begin_findings(Sink& sink);
/// Adds one image's findings to the open list. Text shows notes only if asked to.
void describe_findings(Sink& sink, std::string_view path, std::span<const Finding> findings, bool shows_notes);
void describe_totals(Sink& sink, const VerifyResult& totals, bool round_trip);

} // namespace r2rscope
