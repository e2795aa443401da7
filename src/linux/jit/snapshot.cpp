#include "linux/jit/snapshot.h"

#include "base/escape.h"
#include "linux/process/live_process.h"
#include "sources/process/core_dump.h"

namespace r2rscope {
namespace {

MadeCapture capture_core(const SnapshotRequest& request, const CaptureOptions& options) {
  const CoreDump core(InputFile::open(request.core), request.root);
  const std::string_view advice = "a dump needs its heaps, as from `createdump --withheap` or `dotnet-dump collect`";
  try {
    MadeCapture capture = make_capture(core, options);
    if (capture.lacks_bodies) {
      capture.gaps.emplace_back(core.is_cut_short() ? "the dump is cut short" : advice);
    }
    return capture;
  } catch (const Error& error) {
    if (core.is_cut_short()) {
      fail(error.problem(), "is cut short (", error.what(), ')');
    }
    fail(error.problem(), error.what(), error.problem() == Problem::damaged ? concat("; ", advice) : "");
  }
}

} // namespace

MadeCapture capture_snapshot(const SnapshotRequest& request, const CaptureOptions& options) {
  try {
    return request.core.empty() ? make_capture(LiveProcess(static_cast<int>(request.process)), options)
                                : capture_core(request, options);
  } catch (const Error& error) {
    fail(error.problem(), request.core.empty() ? concat("process ", request.process) : concat(Escaped{request.core}),
         ": ", error.what());
  }
}

} // namespace r2rscope
