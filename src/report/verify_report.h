#pragma once

#include "analysis/verify/verifier.h"
#include "output/sink.h"

#include <array>
#include <string_view>

namespace r2rscope {

struct VerifyTotals {
  uint64_t images = 0;
  VerifyCounts counts;
  /// By Severity.
  std::array<uint64_t, 3> findings{};

  uint64_t of(Severity severity) const { return findings.at(static_cast<size_t>(severity)); }
};

Sink::Scope begin_findings(Sink& sink);
/// Adds one image's findings to the open list, and its counts to `totals`. Text shows notes only if asked to.
void describe_findings(Sink& sink, std::string_view path, const Verification& verification, bool shows_notes,
                       VerifyTotals& totals);
void describe_totals(Sink& sink, const VerifyTotals& totals, bool round_trip);

} // namespace r2rscope
