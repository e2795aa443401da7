#pragma once

// Some of a process's bodies as a capture that is in no file, from which debuggers and perf get a companion.

#include "model/code_source.h"
#include "sources/process/code_collector.h"

#include <memory>
#include <span>
#include <vector>

namespace r2rscope {

using CollectedBodies = std::span<const CollectedBody* const>;

/// The addresses in their code have no names.
std::vector<uint8_t> write_collected(CodeCollector& collector, CollectedBodies bodies);

/// It reads the assemblies and PDBs that the process has.
std::unique_ptr<const CodeSource> open_collected(CodeCollector& collector, CollectedBodies bodies,
                                                 Diagnostics& diagnostics);

} // namespace r2rscope
