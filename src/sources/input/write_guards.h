#pragma once

// What an output may take the place of.

#include "base/output.h"
#include "os/input_file.h"

namespace r2rscope {

/// Spares assemblies, apps, PDBs and captures. One may well be a file that the work will read, and no report is meant
/// to take the place of one.
std::string_view spare_dotnet_files(const InputFile& existing);

/// The same, for a capture, which may replace an earlier one.
std::string_view spare_dotnet_files_but_captures(const InputFile& existing);

} // namespace r2rscope
