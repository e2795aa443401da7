#pragma once

#include "formats/metadata/assembly.h"
#include "formats/r2r/codec/fixup.h"
#include "model/name.h"

namespace r2rscope {

/// Says in a few words what an import cell holds: `System.String.Trim()`, `new Demo.Bag`, `"a literal"`.
void print_fixup(Name& name, const Fixup& fixup, const AssemblySet& assemblies, const Features& features,
                 NameDetail detail = NameDetail::none);

} // namespace r2rscope
