#pragma once

#include "base/lazy.h"
#include "formats/bundle/bundle.h"
#include "os/input_file.h"

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// In the newest installed .NET that has it. The name may be in any letter case, with or without `.dll`.
std::optional<std::filesystem::path> find_framework_assembly(std::string_view name);

/// Finds the other files that an image names. Letter case is ignored, as the runtime ignores it. Names are only
/// compared with those in the searched folders, so a name from an image can lead nowhere else.
class FileFinder {
public:
  /// Each of `references` is a file or a folder. `bundle` is the one that holds the image, if any.
  FileFinder(const std::filesystem::path& image, std::vector<std::filesystem::path> references,
             std::shared_ptr<const Bundle> bundle);

  /// Those in the image's own folder of its bundle or archive.
  std::vector<std::filesystem::path> members(std::string_view file_name) const;
  /// Those, then those of the references, then those beside the image.
  std::vector<std::filesystem::path> nearby(std::string_view file_name) const;
  /// Those in the shared frameworks of any installed .NET.
  std::vector<std::filesystem::path> installed(std::string_view file_name) const;

  /// A path that one of the above gave.
  InputFile open(const std::filesystem::path& path) const;

private:
  using Index = std::multimap<std::string, std::filesystem::path>;

  std::shared_ptr<const Bundle> bundle_;
  /// The image's within it, with its last slash. Escaped.
  std::string member_folder_;
  std::vector<std::filesystem::path> places_;
  Lazy<Index> members_;
  Lazy<Index> nearby_;
  Lazy<Index> installed_;
};

} // namespace r2rscope
