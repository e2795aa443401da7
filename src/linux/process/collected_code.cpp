#include "linux/process/collected_code.h"

#include "sources/capture/captured_code.h"

namespace r2rscope {

std::vector<uint8_t> write_collected(CodeCollector& collector, CollectedBodies bodies) {
  CaptureWriter writer;
  collector.write(bodies, writer);
  return writer.finish();
}

std::unique_ptr<const CodeSource> open_collected(CodeCollector& collector, CollectedBodies bodies,
                                                 Diagnostics& diagnostics) {
  const InputFile file("jit", write_collected(collector, bodies));
  OpenOptions options;
  for (const ModuleFile& module : collector.types().modules().all()) {
    options.assemblies.push_back(module.file);
  }
  return CapturedCode::open(file, options, diagnostics);
}

} // namespace r2rscope
