#pragma once

#include "export/companion.h"
#include "export/context.h"

#include <span>

namespace r2rscope {

/// Joins the units, which changes the offsets in them, and writes the file.
CompanionSummary write_elf(Output& out, const ExportContext& context, std::span<UnitOutput> units);

} // namespace r2rscope
