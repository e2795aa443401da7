#include "cli/references_option.h"

#include "os/files.h"

namespace r2rscope::cli {

std::vector<std::filesystem::path> ReferencesOption::paths() const {
  for (const std::string& reference : typed_) {
    if (!path_exists(reference)) {
      fail(Problem::usage, "--reference ", reference, ": there is no such file or folder");
    }
  }
  return {typed_.begin(), typed_.end()};
}

} // namespace r2rscope::cli
