#include "sources/capture/captured_source.h"

namespace r2rscope {

CapturedSource CapturedSource::of(const MethodSource& source, CaptureWriter& writer) {
  CapturedSource kept;
  for (const SequencePoint& point : source.points) {
    // Only the file's name, since its folder says more of the machine than of the code.
    const uint32_t document = writer.find_or_add(CapturedDocument{writer.text(point.document->file_name())});
    kept.points.push_back({point.il, document, point.line, point.column, point.end_line, point.end_column});
  }
  for (const LocalVariable& local : source.locals) {
    kept.locals.push_back({local.slot, local.start, local.end, writer.text(local.name)});
  }
  return kept;
}

} // namespace r2rscope
