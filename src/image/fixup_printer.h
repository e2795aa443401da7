#pragma once

#include "codec/fixup.h"
#include "metadata/assembly.h"

namespace r2rscope {

/// Says in a few words what an import cell holds: `System.String.Trim()`, `new Demo.Bag`, `"a literal"`.
void print_fixup(Text& out, const Fixup& fixup, const AssemblySet& assemblies, const Features& features);

} // namespace r2rscope
