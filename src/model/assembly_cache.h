#pragma once

// Copies of the assemblies and PDBs that captures were made from, in a private folder for each MVID. A capture names no
// folder, and a build's output is soon replaced or deleted.

#include "formats/metadata/metadata.h"

#include <filesystem>
#include <string_view>

namespace r2rscope {

/// R2RSCOPE_ASSEMBLIES, or else `r2rscope/assemblies` in the user's cache. Empty if the user has none.
std::filesystem::path assembly_cache_folder();

/// Where that build's files are, if they were kept. Empty if there is no cache.
std::filesystem::path cached_build_folder(const Guid& mvid);

/// What the files in that folder are called, with `.dll` or `.pdb`: no name from an input leads anywhere.
constexpr std::string_view cached_file_stem = "assembly";

} // namespace r2rscope
