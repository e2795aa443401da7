#pragma once

// Gives a capture the assemblies that its process had, now and on later days.

#include "model/code_source.h"

namespace r2rscope {

/// Reads the assembly and the PDB of each of the capture's methods at once, so that they may then be deleted, and
/// copies to the cache those that are not installed. A cache that cannot be written is done without.
void keep_assemblies(const CodeSource& capture);

} // namespace r2rscope
