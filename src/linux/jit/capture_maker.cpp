#include "linux/jit/capture_maker.h"

#include "analysis/startup/compilation_records.h"
#include "linux/process/live_process.h"
#include "sources/capture/captured_code.h"
#include "sources/process/code_collector.h"

#include <algorithm>
#include <functional>
#include <set>

namespace r2rscope {
namespace {

using Bodies = std::vector<const CollectedBody*>;
using MoreRecords = std::function<void(MethodRecords&, CaptureWriter&)>;

std::vector<uint8_t> write_capture(CodeCollector& collector, const Bodies& bodies, const CaptureOptions& options,
                                   const MoreRecords& add_more = {}) {
  CaptureWriter writer;
  const std::unique_ptr<MethodRecords> methods = collector.write(bodies, writer, options.derives_calls);
  if (add_more) {
    add_more(*methods, writer);
  }
  return writer.finish();
}

void keep_named_tier(Bodies& bodies, std::string_view tier) {
  std::set<std::string_view> others;
  std::ranges::transform(bodies, std::inserter(others, others.end()), &CollectedBody::tier);
  std::erase_if(bodies, [&](const CollectedBody* body) { return body->tier != tier; });
  if (bodies.empty()) {
    Text names;
    Separator comma;
    std::ranges::for_each(others, [&](std::string_view each) { names << comma << each; });
    fail(Problem::wrong_input, "the JIT made no such body in ", tier, ", only in ", names.view());
  }
}

/// Searches a whole capture, so that a pattern means here what it means to every other command.
Bodies choose_bodies(CodeCollector& collector, const Bodies& all, const CaptureOptions& options) {
  const std::unique_ptr<const CapturedCode> whole =
      CapturedCode::open(InputFile("capture", write_capture(collector, all, options)),
                         {.tier = options.tier.is_best ? options.tier : TierChoice()}, Diagnostics::unreported());
  Bodies chosen;
  for (const Method& method : find_methods(*whole, options.methods, Diagnostics::unreported())) {
    chosen.push_back(*std::ranges::lower_bound(all, whole->body(method).address, {}, &CollectedBody::address));
  }
  if (!options.tier.name.empty() && !chosen.empty()) {
    keep_named_tier(chosen, options.tier.name);
  }
  return chosen;
}

/// `add_more` is for a capture of everything.
MadeCapture capture_all(CodeCollector& collector, const CaptureOptions& options, MoreRecords add_more = {}) {
  Bodies bodies = collector.all_bodies();
  if (bodies.empty() && !collector.unread().empty()) {
    fail(Problem::damaged, collector.unread().back());
  }
  if (!options.methods.empty() || !options.tier.is_all()) {
    bodies = choose_bodies(collector, bodies, options);
    add_more = {};
  }
  collector.name_addresses(bodies);
  MadeCapture made{write_capture(collector, bodies, options, add_more), bodies.size(), collector.gaps(bodies),
                   !collector.unread().empty()};
  std::ranges::transform(collector.types().modules().all(), std::back_inserter(made.assemblies), &ModuleFile::file);
  return made;
}

} // namespace

MadeCapture make_capture(int process, Bytes trace, Bytes listing, const StartupFacts& facts,
                         const CaptureOptions& options) {
  const LiveProcess memory(process);
  CodeCollector collector(memory, read_nettrace(trace), listing);
  return capture_all(collector, options, [&](MethodRecords& methods, CaptureWriter& writer) {
    write_compilations(collector, memory, facts, methods, writer);
  });
}

MadeCapture make_capture(const AddressSpace& process, const CaptureOptions& options) {
  CodeCollector collector(process);
  return capture_all(collector, options);
}

} // namespace r2rscope
