#include "formats/nettrace/instrumentation.h"

#include "base/diagnostics.h"
#include "base/writers.h"

namespace r2rscope {

Instrumentation read_instrumentation(const Nettrace& trace) {
  constexpr uint32_t instrumentation_data_verbose = 298;
  constexpr uint32_t last_chunk = 0x8000'0000;
  Instrumentation counted;
  ByteWriter chunks;
  for (const TraceEvent& event : trace.events) {
    const EventKind& kind = trace.kinds[event.kind];
    if (kind.id != instrumentation_data_verbose || kind.provider != "Microsoft-Windows-DotNETRuntime") {
      continue;
    }
    succeeds([&] {
      ByteReader reader(event.payload, sizeof(uint16_t));
      const auto index = reader.read<uint32_t>();
      const auto size = reader.read<uint32_t>();
      const auto method = reader.read<uint64_t>();
      if ((index & ~last_chunk) == 0) {
        chunks.clear();
      }
      // The data follows the method's module, token and names.
      chunks.append(event.payload.from(event.payload.size() - size).span());
      if ((index & last_chunk) != 0) {
        const std::vector<uint8_t> whole = chunks.take();
        counted.emplace(method, decode_pgo_stream(ByteReader(Bytes(whole, "instrumentation data"))));
      }
    });
  }
  return counted;
}

} // namespace r2rscope
