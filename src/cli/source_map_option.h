#pragma once

#include "cli/command.h"
#include "model/source_files.h"

#include <string>
#include <vector>

namespace r2rscope::cli {

/// The `--source-map` option.
class SourceMapOption {
public:
  /// `effect` ends its help.
  Option option(std::string_view effect) {
    return {"--source-map", concat("Where a source tree is now, as FOLDER or OLD=FOLDER; ", effect), &typed_, "MAP"};
  }

  /// Throws if a folder does not exist.
  std::vector<SourceMapping> mappings() const;

private:
  std::vector<std::string> typed_;
};

} // namespace r2rscope::cli
