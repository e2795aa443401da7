#pragma once

#include <filesystem>
#include <vector>

namespace r2rscope {

/// False too if that cannot be told, so that opening the path reports why.
bool is_folder(const std::filesystem::path& path);

/// Sorted; empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// The regular files below a folder, sorted, with each folder visited once however it is linked.
/// A folder that cannot be read is listed itself, so that opening it reports why.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

/// The folders where .NET may be installed, the user's own choice first.
std::vector<std::filesystem::path> dotnet_roots();

} // namespace r2rscope
