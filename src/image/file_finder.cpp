#include "image/file_finder.h"

#include "base/ascii.h"
#include "base/folders.h"

#include <utility>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

using Paths = std::vector<fs::path>;

template <class Index> Index index_of(const Paths& places) {
  Index index;
  for (const fs::path& place : places) {
    std::error_code missing;
    for (const fs::path& file : fs::is_directory(place, missing) ? entries_of(place) : Paths{place}) {
      if (fs::is_regular_file(file, missing)) {
        index.emplace(lower_case(file.filename().native()), file);
      }
    }
  }
  return index;
}

template <class Index> Paths look_up(const Index& index, std::string_view file_name) {
  Paths found;
  for (auto [each, end] = index.equal_range(lower_case(file_name)); each != end; ++each) {
    found.push_back(each->second);
  }
  return found;
}

Paths installed_frameworks() {
  Paths versions;
  for (const fs::path& root : dotnet_roots()) {
    for (const fs::path& framework : entries_of(root / "shared")) {
      const Paths found = entries_of(framework);
      versions.insert(versions.end(), found.rbegin(), found.rend());
    }
  }
  return versions;
}

} // namespace

FileFinder::FileFinder(const fs::path& image, Paths references) : places_(std::move(references)) {
  places_.push_back(image.has_parent_path() ? image.parent_path() : ".");
  std::error_code unresolved;
  if (fs::is_symlink(image, unresolved)) {
    places_.push_back(fs::canonical(image, unresolved).parent_path());
  }
}

Paths FileFinder::nearby(std::string_view file_name) const {
  return look_up(nearby_.get([&] { return index_of<Index>(places_); }), file_name);
}

Paths FileFinder::installed(std::string_view file_name) const {
  return look_up(installed_.get([] { return index_of<Index>(installed_frameworks()); }), file_name);
}

} // namespace r2rscope
