#include "cli/source_map_option.h"

#include "os/files.h"
#include "os/path.h"

namespace r2rscope::cli {

std::vector<SourceMapping> SourceMapOption::mappings() const {
  std::vector<SourceMapping> mappings;
  for (const std::string& typed : typed_) {
    const size_t equals = path_exists(typed) ? std::string::npos : typed.find('=');
    mappings.push_back({equals == std::string::npos ? "" : typed.substr(0, equals), typed.substr(equals + 1)});
    if (!path_exists(mappings.back().folder)) {
      fail(Problem::usage, "--source-map ", typed, ": there is no folder ", text_of(mappings.back().folder));
    }
  }
  return mappings;
}

} // namespace r2rscope::cli
