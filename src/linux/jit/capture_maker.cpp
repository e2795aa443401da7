#include "linux/jit/capture_maker.h"

#include "linux/process/live_process.h"
#include "sources/capture/captured_code.h"
#include "sources/process/code_collector.h"

#include <algorithm>

namespace r2rscope {
namespace {

using Bodies = std::vector<const CollectedBody*>;

std::vector<uint8_t> write_capture(CodeCollector& collector, const Bodies& bodies, const CaptureOptions& options) {
  CaptureWriter writer;
  collector.write(bodies, writer, options.derives_calls);
  return writer.finish();
}

/// Searches a whole capture, so that a pattern means here what it means to every other command.
Bodies choose_bodies(CodeCollector& collector, const Bodies& all, const CaptureOptions& options) {
  const std::unique_ptr<const CapturedCode> whole =
      CapturedCode::open(InputFile("capture", write_capture(collector, all, options)), {}, Diagnostics::unreported());
  Bodies chosen;
  for (const Method& method : find_methods(*whole, options.methods, Diagnostics::unreported())) {
    chosen.push_back(*std::ranges::lower_bound(all, whole->body(method).address, {}, &CollectedBody::address));
  }
  return chosen;
}

MadeCapture capture_all(CodeCollector& collector, const CaptureOptions& options) {
  Bodies bodies = collector.all_bodies();
  if (bodies.empty() && !collector.unread().empty()) {
    fail(Problem::damaged, collector.unread().back());
  }
  if (!options.methods.empty()) {
    bodies = choose_bodies(collector, bodies, options);
  }
  collector.name_addresses(bodies);
  MadeCapture made{write_capture(collector, bodies, options), bodies.size(), collector.gaps(bodies),
                   !collector.unread().empty()};
  std::ranges::transform(collector.types().modules().all(), std::back_inserter(made.assemblies), &ModuleFile::file);
  return made;
}

} // namespace

MadeCapture make_capture(int process, Bytes trace, Bytes listing, const CaptureOptions& options) {
  const LiveProcess memory(process);
  CodeCollector collector(memory, read_nettrace(trace), listing);
  return capture_all(collector, options);
}

MadeCapture make_capture(const AddressSpace& process, const CaptureOptions& options) {
  CodeCollector collector(process);
  return capture_all(collector, options);
}

} // namespace r2rscope
