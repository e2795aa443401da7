#include "os/files.h"

#include "base/error.h"
#include "os/environment.h"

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

bool is_plain_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

bool path_exists(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

uint64_t size_of_file(const fs::path& path) {
  std::error_code unknown;
  const uintmax_t size = fs::file_size(path, unknown);
  return unknown ? 0 : size;
}

fs::path full_path(const fs::path& path) {
  std::error_code reported_when_opened;
  return fs::absolute(path, reported_when_opened).lexically_normal();
}

fs::path resolved_path(const fs::path& path) {
  std::error_code reported_when_opened;
  return fs::weakly_canonical(fs::absolute(path, reported_when_opened), reported_when_opened);
}

std::optional<fs::path> folder_behind_link(const fs::path& path) {
  std::error_code dangling;
  return fs::is_symlink(path, dangling) ? std::optional(fs::canonical(path, dangling).parent_path()) : std::nullopt;
}

void make_folder(const fs::path& folder) {
  if (std::error_code error; !fs::create_directories(folder, error) && error) {
    fail(Problem::output, "cannot make the folder ", folder.native(), ": ", error.message());
  }
}

} // namespace r2rscope
