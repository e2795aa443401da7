#pragma once

// A compiled body, from the memory of the process. No event carries these, so they are found as the runtime finds
// them: the pointer before the code leads to a header (RealCodeHeader in its codeman.h).

#include "arch/architecture.h"
#include "formats/nettrace/runtime_events.h"
#include "sources/process/code_header.h"

#include <cstdint>
#include <vector>

namespace r2rscope {

struct ProcessCode {
  /// Throws unless the header, the unwind records and the GC info agree with each other.
  static ProcessCode read(const AddressSpace& memory, uint64_t address, const CodeHeader& header, const Target& target);

  std::vector<uint8_t> code;
  std::vector<uint8_t> data;
  std::vector<CapturedFunction> functions;
  ByteWriter unwind;
  std::vector<uint8_t> gc;
  std::vector<uint8_t> debug;
  /// It has debug info, which does not check out.
  bool lost_debug = false;
  std::vector<ExceptionClause> clauses;
  /// In pre-order. Empty unless the process was started with DOTNET_RichDebugInfo=1.
  std::vector<ReportedInline> inlines;
  std::vector<CapturedMapping> mappings;
};

} // namespace r2rscope
