#pragma once

// Gives a capture the assemblies that its process had, now and on later days.

#include "model/code_source.h"

#include <memory>

namespace r2rscope {

/// Where a live process has its assemblies.
OpenOptions assemblies_of_process(int process);

/// Reads the assembly and the PDB of each of the capture's methods at once, so that they may then be deleted, and
/// copies to the cache those that are not installed. A cache that cannot be written is done without.
void keep_assemblies(const CodeSource& capture);

} // namespace r2rscope
