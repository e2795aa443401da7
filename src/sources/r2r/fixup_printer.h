#pragma once

#include "formats/metadata/assembly.h"
#include "formats/r2r/codec/fixup.h"
#include "model/name_printer.h"

namespace r2rscope {

/// Says in a few words what an import cell holds: `System.String.Trim()`, `new Demo.Bag`, `"a literal"`.
void print_fixup(Name& name, const Fixup& fixup, const AssemblySet& assemblies, const Features& features,
                 NameDetail detail = NameDetail::none);
/// With a printer whose scope names the generic parameters.
void print_fixup(Name& name, const Fixup& fixup, const AssemblySet& assemblies, const Features& features,
                 NameDetail detail, NamePrinter& names);

} // namespace r2rscope
