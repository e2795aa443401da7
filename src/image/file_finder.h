#pragma once

#include "base/lazy.h"

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Finds the other files that an image names. Letter case is ignored, as the runtime ignores it. Names are only
/// compared with those in the searched folders, so a name from an image can lead nowhere else.
class FileFinder {
public:
  /// Each of `references` is a file or a folder.
  FileFinder(const std::filesystem::path& image, std::vector<std::filesystem::path> references);

  /// Those of the references, then those beside the image.
  std::vector<std::filesystem::path> nearby(std::string_view file_name) const;
  /// Those in the shared frameworks of any installed .NET.
  std::vector<std::filesystem::path> installed(std::string_view file_name) const;

private:
  using Index = std::multimap<std::string, std::filesystem::path>;

  std::vector<std::filesystem::path> places_;
  Lazy<Index> nearby_;
  Lazy<Index> installed_;
};

} // namespace r2rscope
