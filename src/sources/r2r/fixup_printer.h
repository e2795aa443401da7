#pragma once

#include "formats/metadata/assembly.h"
#include "formats/r2r/codec/fixup.h"

namespace r2rscope {

/// Says in a few words what an import cell holds: `System.String.Trim()`, `new Demo.Bag`, `"a literal"`.
void print_fixup(Text& out, const Fixup& fixup, const AssemblySet& assemblies, const Features& features);

} // namespace r2rscope
