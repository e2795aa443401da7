#include "linux/jit/snapshot.h"

#include "base/escape.h"
#include "linux/process/live_process.h"
#include "sources/process/core_dump.h"

namespace r2rscope {
namespace {

MadeCapture capture_core(const SnapshotRequest& request, const CaptureOptions& options) {
  const CoreDump core(InputFile::open(request.core), request.root);
  try {
    return make_capture(core, options);
  } catch (const Error& error) {
    fail(error.problem(), core.is_cut_short() ? "is cut short, and " : "", error.what());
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
