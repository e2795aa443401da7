#include "linux/gdb/locate_images.h"

#include "linux/gdb/debugger_store.h"
#include "linux/process/collected_code.h"
#include "sources/process/core_dump.h"

#include <functional>

namespace r2rscope {

namespace {

/// A runtime before .NET 10, or a process whose memory we may not read, still has its images.
void add_jit_code(const std::function<const AddressSpace&()>& open, LocatedCode& located, Diagnostics& diagnostics) {
  std::optional<CodeCollector> collector;
  try {
    collector.emplace(open());
  } catch (const Error& error) {
    located.gaps.push_back(concat("its JIT code has no names: ", error.what()));
    return;
  }
  const std::vector<const CollectedBody*> bodies = collector->all_bodies();
  located.gaps = collector->gaps(bodies);
  if (!bodies.empty()) {
    const std::unique_ptr<const CodeSource> capture = open_collected(*collector, bodies, diagnostics);
    located.images.push_back({0, debugger_store().get(*capture, diagnostics).path, capture->target()});
  }
}

} // namespace

LocatedCode locate_images(const LocateRequest& request, Diagnostics& diagnostics) {
  const InputFile input = InputFile::open(request.input());
  LocatedCode located;
  std::unique_ptr<AddressSpace> process;
  if (request.pid != 0) {
    // The kernel marks the name of a file that was replaced, so there is no need to compare headers.
    located.images =
        ProcessImages(request.root.empty() ? concat("/proc/", request.pid, "/root") : request.root, debugger_store())
            .find_new(
                parse_mappings(input.bytes().chars()), [](uint64_t, size_t) { return std::vector<uint8_t>(); },
                diagnostics);
  } else {
    process = std::make_unique<CoreDump>(input, request.root);
    located.images =
        ProcessImages(request.root, debugger_store())
            .find_new(process->mappings(), std::bind_front(&AddressSpace::read_some, process.get()), diagnostics);
  }
  const auto open = [&]() -> const AddressSpace& {
    process = process ? std::move(process) : std::make_unique<LiveProcess>(static_cast<int>(request.pid));
    return *process;
  };
  if (!located.images.empty()) {
    diagnostics.attempt([&] { add_jit_code(open, located, diagnostics); });
  }
  return located;
}

} // namespace r2rscope
