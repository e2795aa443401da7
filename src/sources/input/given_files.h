#pragma once

// The files that the arguments of a command stand for.

#include "sources/input/input.h"

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

constexpr std::string_view no_image_in_folder =
    "the folder has no ReadyToRun image; `info` says what its files are, and -p:PublishReadyToRun=true makes images";

/// A bare name that is no file here can be that of an assembly of an installed .NET. Otherwise `typed` comes back.
std::string find_input(const std::string& typed);

struct GivenFile {
  std::filesystem::path path;
  /// Within the folder that was named, or else the file's name.
  std::filesystem::path relative;
  /// It was not named itself, so it is no fault if it is of another kind.
  bool is_found = false;
};

/// The file, or those below the folder.
std::vector<GivenFile> files_given(const std::filesystem::path& path);

/// Throws for a file in a folder that is named as an assembly is, but is empty or starts as no kind of file does.
void require_not_ruined(const InputFile& found);

/// The images of a file. One that was only found may have none: it is of another kind, or a component whose composite
/// lies beside it. `members` applies if it is a bundle or an archive, though one that was found is not opened.
std::vector<OpenedSource> open_given(const GivenFile& given, const OpenOptions& options,
                                     std::span<const std::string> members, Diagnostics& diagnostics);

/// The images below a folder, each named by its path from there. Throws if there are none.
std::vector<OpenedSource> open_folder(const std::filesystem::path& folder, const OpenOptions& options,
                                      std::span<const std::string> members, Diagnostics& diagnostics);

/// Or an archive. False too if it cannot be read.
bool is_bundle(const std::filesystem::path& path);
/// Throws if `--member` was given and none of the files is a bundle.
void require_bundle_for(std::span<const std::string> members, std::span<const GivenFile> files);

} // namespace r2rscope
