#include "analysis/verify/verify_files.h"
#include "api/paths.h"

#include <r2rscope/verify.h>

namespace r2rscope::api {

VerifyResult verify(const VerifyRequest& request) {
  require_paths(request.paths);
  VerifyResult result;
  const auto keep = [&](std::string_view path, std::span<const r2rscope::Finding> findings) {
    for (const r2rscope::Finding& each : findings) {
      result.findings.push_back({std::string(path), check_code(each.check), severity_name(severity_of(each.check)),
                                 each.method, each.rva, each.message});
    }
  };
  Diagnostics diagnostics;
  const r2rscope::VerifyResult found = verify_files(
      {texts_of(request.paths), request.references, {.round_trip = request.round_trip, .jobs = request.jobs}},
      diagnostics, keep);
  result.diagnostics = diagnostics.list();
  if (found.images == 0 && !result.diagnostics.empty()) {
    fail(result.diagnostics.back().problem, result.diagnostics.back().message);
  }

  result.passes = found.passes();
  result.images = found.images;
  result.methods = found.counts.methods;
  result.methods_with_il = found.counts.methods_with_il;
  if (request.round_trip) {
    for (size_t kind = 0; const RoundTripCounts& each : found.counts.round_trips) {
      result.round_trip.push_back({blob_kind_names.at(kind++), each.blobs, each.same_value, each.same_bytes});
    }
  }
  return result;
}

} // namespace r2rscope::api
