#include "cli/given_files.h"

#include "base/folders.h"
#include "image/file_finder.h"

namespace r2rscope::cli {

std::string find_input(const std::string& typed) {
  std::error_code missing;
  if (typed == "-" || std::filesystem::path(typed).has_parent_path() ||
      std::filesystem::exists(std::filesystem::symlink_status(typed, missing))) {
    return typed;
  }
  return find_framework_assembly(typed).value_or(typed);
}

std::vector<GivenFile> files_given(const std::filesystem::path& path) {
  if (!is_folder(path)) {
    return {{path, path.filename()}};
  }
  std::vector<GivenFile> files;
  for (std::filesystem::path& file : files_below(path)) {
    std::filesystem::path relative = file.lexically_relative(path);
    files.push_back({std::move(file), std::move(relative), true});
  }
  return files;
}

std::vector<std::filesystem::path> ReferencesOption::paths() const {
  for (const std::string& reference : typed_) {
    if (std::error_code error; !std::filesystem::exists(reference, error)) {
      fail(Problem::usage, "--reference ", reference, ": there is no such file or folder");
    }
  }
  return {typed_.begin(), typed_.end()};
}

} // namespace r2rscope::cli
