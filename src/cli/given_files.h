#pragma once

// The files that the arguments of a command stand for.

#include "cli/command.h"

#include <filesystem>
#include <string>
#include <vector>

namespace r2rscope::cli {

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

/// The `--reference` option.
class ReferencesOption {
public:
  Option option() {
    return {"-r,--reference,--referencePath,--rp", "A file or folder with assemblies that images need for names",
            &typed_, "PATH"};
  }

  /// Throws if one does not exist.
  std::vector<std::filesystem::path> paths() const;

private:
  std::vector<std::string> typed_;
};

} // namespace r2rscope::cli
