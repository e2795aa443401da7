#include "linux/gdb/locate_images.h"

#include "linux/gdb/debugger_store.h"
#include "sources/process/core_dump.h"

#include <functional>

namespace r2rscope {

std::vector<LoadedImage> locate_images(const LocateRequest& request, Diagnostics& diagnostics) {
  const InputFile input = InputFile::open(request.input());
  if (request.pid != 0) {
    // The kernel marks the name of a file that was replaced, so there is no need to compare headers.
    return ProcessImages(request.root.empty() ? concat("/proc/", request.pid, "/root") : request.root, debugger_store())
        .find_new(
            parse_mappings(input.bytes().chars()), [](uint64_t, size_t) { return std::vector<uint8_t>(); },
            diagnostics);
  }
  const CoreDump core(input, request.root);
  return ProcessImages(request.root, debugger_store())
      .find_new(core.mappings(), std::bind_front(&CoreDump::read_some, &core), diagnostics);
}

} // namespace r2rscope
