#include "model/file_finder.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "os/files.h"
#include "os/path.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

using Paths = std::vector<fs::path>;

template <class Index> Index index_of(const Paths& places) {
  Index index;
  for (const fs::path& place : places) {
    for (const fs::path& file : is_folder(place) ? entries_of(place) : Paths{place}) {
      if (is_plain_file(file)) {
        index.emplace(lower_case(text_of(file.filename())), file);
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

/// Of a folder named like `10.0.2` or `11.0.0-preview.1`. A release comes after its previews.
std::array<unsigned, 4> version_of(const fs::path& folder) {
  const std::string name = folder.filename();
  std::array<unsigned, 4> parts{0, 0, 0, name.find('-') == std::string::npos ? 1U : 0U};
  const char* end = name.data() + name.size();
  const char* next = name.data();
  for (size_t index = 0; index < 3 && next < end; ++index) {
    next = std::from_chars(next, end, parts.at(index)).ptr + 1;
  }
  return parts;
}

/// The newest first.
Paths installed_frameworks() {
  Paths versions;
  for (const fs::path& root : dotnet_roots()) {
    for (const fs::path& framework : entries_of(root / "shared")) {
      std::ranges::copy(entries_of(framework), std::back_inserter(versions));
    }
  }
  std::ranges::stable_sort(versions, std::greater(), version_of);
  return versions;
}

} // namespace

std::optional<fs::path> find_framework_assembly(std::string_view name) {
  const std::string wanted = lower_case(name);
  for (const fs::path& folder : installed_frameworks()) {
    for (const fs::path& file : entries_of(folder)) {
      const std::string found = lower_case(text_of(file.filename()));
      if (found.ends_with(".dll") && (found == wanted || found == wanted + ".dll")) {
        return file;
      }
    }
  }
  return std::nullopt;
}

FileFinder::FileFinder(const fs::path& image, Paths references, std::shared_ptr<const Bundle> bundle)
    : bundle_(std::move(bundle)), places_(std::move(references)) {
  if (const std::string whole = text_of(image);
      bundle_ != nullptr && whole.starts_with(text_of(bundle_->file.path()) + '/')) {
    const std::string name = whole.substr(text_of(bundle_->file.path()).size() + 1);
    member_folder_ = name.substr(0, name.rfind('/') + 1);
  }
  const fs::path& file = bundle_ != nullptr ? bundle_->file.path() : image;
  places_.push_back(file.has_parent_path() ? file.parent_path() : ".");
  if (const std::optional<fs::path> folder = folder_behind_link(file)) {
    places_.push_back(*folder);
  }
}

Paths FileFinder::members(std::string_view file_name) const {
  const auto make_index = [&] {
    Index members;
    for (size_t each = 0; bundle_ != nullptr && each < bundle_->manifest.members.size(); ++each) {
      const BundleMember& member = bundle_->manifest.members[each];
      const size_t start = member.name.rfind('/') + 1;
      if (concat(Escaped{member.name.substr(0, start)}) == member_folder_) {
        members.emplace(lower_case(member.name.substr(start)), member_path(bundle_->file, member));
      }
    }
    return members;
  };
  return look_up(members_.get(make_index), file_name);
}

Paths FileFinder::nearby(std::string_view file_name) const {
  Paths found = members(file_name);
  std::ranges::copy(look_up(nearby_.get([&] { return index_of<Index>(places_); }), file_name),
                    std::back_inserter(found));
  return found;
}

InputFile FileFinder::open(const fs::path& path) const {
  for (size_t each = 0; bundle_ != nullptr && each < bundle_->manifest.members.size(); ++each) {
    const BundleMember& member = bundle_->manifest.members[each];
    if (text_of(path).ends_with(member.name) && member_path(bundle_->file, member) == path) {
      return open_member(bundle_->file, member);
    }
  }
  return InputFile::open(path);
}

Paths FileFinder::installed(std::string_view file_name) const {
  return look_up(installed_.get([] { return index_of<Index>(installed_frameworks()); }), file_name);
}

} // namespace r2rscope
