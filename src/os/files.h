#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace r2rscope {

/// False too if that cannot be told, so that opening the path reports why.
bool is_folder(const std::filesystem::path& path);
/// A regular one, unlike a pipe or a device, whose reading could block or be gone for the next reader.
bool is_plain_file(const std::filesystem::path& path);
/// Also a link that leads nowhere.
bool path_exists(const std::filesystem::path& path);
/// Whether both exist and are one file.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);
/// 0 if that cannot be told.
uint64_t size_of_file(const std::filesystem::path& path);

/// From the root, without following links.
std::filesystem::path full_path(const std::filesystem::path& path);
/// The same for any two paths that lead to one file, whether or not it exists yet.
std::filesystem::path resolved_path(const std::filesystem::path& path);
/// The folder of the file that a link leads to. None if the path is no link.
std::optional<std::filesystem::path> folder_behind_link(const std::filesystem::path& path);

/// With its parents. Throws if it cannot be made.
void make_folder(const std::filesystem::path& folder);

/// Sorted; empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// The regular files below a folder, sorted, with each folder visited once however it is linked.
/// A folder that cannot be read is listed itself, so that opening it reports why.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

/// The folders where .NET may be installed, the user's own choice first.
std::vector<std::filesystem::path> dotnet_roots();

} // namespace r2rscope
