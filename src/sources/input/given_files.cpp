#include "sources/input/given_files.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "os/files.h"
#include "os/path.h"
#include "sources/input/identity.h"

#include <algorithm>

namespace r2rscope {

std::string find_input(const std::string& typed) {
  if (typed == "-" || std::filesystem::path(typed).has_parent_path() || path_exists(typed)) {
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

void require_not_ruined(const InputFile& found) {
  const std::string extension = lower_case(text_of(found.path().extension()));
  if (extension != ".dll" && extension != ".exe") {
    return;
  }
  const Identity identity = identify(found.bytes(), Diagnostics::unreported());
  if (identity.kind == FileKind::other || identity.kind == FileKind::pdb) {
    fail(Problem::damaged, "is named as an assembly, but is ", identity.description, "; copy or build it again");
  }
}

std::vector<OpenedSource> open_given(const GivenFile& given, const OpenOptions& options,
                                     std::span<const std::string> members, Diagnostics& diagnostics) {
  const InputFile file = InputFile::open(given.path);
  const Identity identity = identify(file.bytes(), diagnostics);
  if (given.is_found) {
    require_not_ruined(file);
    const bool has_composite_beside = identity.header && identity.is_component() &&
                                      path_exists(given.path.parent_path() / identity.header->owner_composite());
    if (has_composite_beside || (!identity.is_source() && !identity.bundle)) {
      return {};
    }
  }
  try {
    return open_input(file, options, members.first(identity.has_members() ? members.size() : 0), diagnostics);
  } catch (const Error& error) {
    if (given.is_found && members.empty() && error.problem() == Problem::wrong_input) {
      return {};
    }
    throw;
  }
}

std::vector<OpenedSource> open_folder(const std::filesystem::path& folder, const OpenOptions& options,
                                      std::span<const std::string> members, Diagnostics& diagnostics) {
  const std::vector<GivenFile> files = files_given(folder);
  require_bundle_for(members, files);
  std::vector<OpenedSource> images;
  for (const GivenFile& given : files) {
    const std::string name = concat(Escaped{text_of(given.relative)});
    Diagnostics of_file;
    of_file.attempt([&] {
      for (auto& [member, image] : open_given(given, options, members, of_file)) {
        if (!image->traits().is_of_process && (members.empty() || !member.empty())) {
          images.push_back({member.empty() ? name : concat(name, '/', member), std::move(image)});
        }
      }
    });
    diagnostics.absorb(of_file, name);
  }
  if (images.empty()) {
    fail(Problem::wrong_input, no_image_in_folder);
  }
  return images;
}

bool is_bundle(const std::filesystem::path& path) {
  bool found = false;
  // What is read from a pipe is gone.
  if (is_plain_file(path)) {
    succeeds([&] { found = identify(InputFile::open(path).bytes(), Diagnostics::unreported()).has_members(); });
  }
  return found;
}

void require_bundle_for(std::span<const std::string> members, std::span<const GivenFile> files) {
  const auto may_be_bundle = [](const GivenFile& file) { return is_bundle(file.path) || !is_plain_file(file.path); };
  if (!members.empty() && std::ranges::none_of(files, may_be_bundle)) {
    fail(Problem::usage, "--member: an input that is not a single-file bundle or an archive has no members");
  }
}

} // namespace r2rscope
