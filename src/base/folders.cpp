#include "base/folders.h"

#include "base/environment.h"

#include <algorithm>
#include <set>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

std::vector<fs::directory_entry> list_folder(const fs::path& folder, std::error_code& error) {
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(*entry);
  }
  return entries;
}

} // namespace

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code unreadable;
  const std::vector<fs::directory_entry> entries = list_folder(folder, unreadable);
  std::vector<fs::path> paths(entries.begin(), entries.end());
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::set<fs::path> visited;
  // Taking folders in order makes the result independent of the order in which the system lists them.
  for (std::set<fs::path> pending{folder}; !pending.empty();) {
    const fs::path current = pending.extract(pending.begin()).value();
    std::error_code error;
    if (!visited.insert(fs::canonical(current, error)).second) {
      continue;
    }
    for (const fs::directory_entry& entry : list_folder(current, error)) {
      std::error_code dangling_link;
      if (entry.is_directory(dangling_link)) {
        pending.insert(entry.path());
      } else if (entry.is_regular_file(dangling_link)) {
        files.push_back(entry.path());
      }
    }
    if (error) {
      files.push_back(current);
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> dotnet_roots() {
  if (const std::string_view chosen = environment("DOTNET_ROOT"); !chosen.empty()) {
    return {chosen};
  }
  std::vector<fs::path> roots{"/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet", "/usr/local/share/dotnet"};
  if (const std::string_view home = environment("HOME"); !home.empty()) {
    roots.push_back(fs::path(home) / ".dotnet");
  }
  return roots;
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code reported_when_opened;
  return std::filesystem::is_directory(path, reported_when_opened);
}

} // namespace r2rscope
