#pragma once

#include "cli/command.h"
#include "sources/input/given_files.h"

#include <filesystem>
#include <string>
#include <vector>

namespace r2rscope::cli {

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
