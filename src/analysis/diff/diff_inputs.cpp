#include "analysis/diff/diff_inputs.h"

#include "base/escape.h"
#include "formats/pe/pe_file.h"
#include "os/files.h"
#include "os/path.h"
#include "sources/input/members.h"

#include <algorithm>
#include <set>

namespace r2rscope {
namespace {

/// `member` is escaped, and empty unless the file is a bundle.
ComparedImage place_of(const GivenFile& given, const std::string& member, bool is_new) {
  const std::string name = concat(Escaped{text_of(given.relative)});
  if (member.empty()) {
    return {nullptr, name, text_of(given.path), is_new};
  }
  return {nullptr, given.is_found ? concat(name, '/', member) : member, concat(text_of(given.path), ": ", member),
          is_new};
}

} // namespace

DiffInputs::DiffInputs(const std::array<std::string, 2>& paths, OpenOptions options,
                       std::span<const std::string> members, Diagnostics& diagnostics)
    : options_(std::move(options)), members_(members) {
  std::vector<GivenFile> files = files_given(paths[0]);
  const size_t base_count = files.size();
  std::ranges::copy(files_given(paths[1]), std::back_inserter(files));
  require_bundle_for(members_, files);
  // Why a file that was named gave no image, which is no fault if it has a precompiled counterpart.
  std::array<Diagnostics, 2> refusals;
  for (size_t index = 0; index < files.size(); ++index) {
    const GivenFile& file = files[index];
    const bool is_new = index >= base_count;
    Diagnostics of_file;
    const bool is_sound = of_file.attempt([&] { add_file(file, is_new, of_file); });
    (is_sound || file.is_found ? diagnostics : refusals.at(is_new ? 1 : 0)).absorb(of_file, text_of(file.path));
  }
  open_counterparts(diagnostics);
  std::ranges::stable_sort(images_, {}, &ComparedImage::is_new);
  for (size_t side = 0; side < paths.size(); ++side) {
    const std::vector<Diagnostic> reasons = refusals.at(side).list();
    const bool has_image = std::ranges::count(images_, side == 1, &ComparedImage::is_new) > 0;
    if (!has_image && reasons.empty()) {
      fail(Problem::wrong_input, paths.at(side), ": ", no_image_in_folder);
    }
    for (const Diagnostic& reason : reasons) {
      if (!has_image || reason.problem != Problem::wrong_input) {
        diagnostics.add(reason.problem, reason.message);
      }
    }
    if (!has_image) {
      fail(reasons.back().problem, reasons.back().message);
    }
  }
  if (!std::ranges::all_of(paths, [](const std::string& path) { return is_folder(path) || is_bundle(path); })) {
    others_.clear();
  }
}

void DiffInputs::add_file(const GivenFile& given, bool is_new, Diagnostics& diagnostics) {
  // What is read from a pipe is gone.
  if (given.path != "-" && is_plain_file(given.path)) {
    const InputFile file = InputFile::open(given.path);
    const Identity identity = identify(file.bytes(), diagnostics);
    if (identity.bundle || (identity.has_members() && !given.is_found)) {
      add_members(given, open_container(file, identity), is_new);
    } else if (!identity.is_source()) {
      add_other(place_of(given, "", is_new), file, identity.kind);
    }
  }
  for (OpenedSource& each : open_given(given, options_, members_, diagnostics)) {
    images_.push_back(place_of(given, each.member, is_new));
    images_.back().image = each.image.get();
    opened_.push_back(std::move(each));
  }
}

/// What goes wrong is reported when the images are opened.
void DiffInputs::add_members(const GivenFile& given, const std::shared_ptr<const Bundle>& container, bool is_new) {
  visit_members(container, members_, Diagnostics::unreported(), [&](const OpenedMember& member, Diagnostics&) {
    if (const Identity& found = member.identity;
        !found.is_source() && !found.bundle && found.kind != FileKind::unreadable) {
      add_other(place_of(given, concat(Escaped{member.name}), is_new), member.file, found.kind);
    }
  });
}

void DiffInputs::add_other(ComparedImage place, const InputFile& file, FileKind kind) {
  others_.push_back(OtherFile::of(place.file, kind, place.is_new, file.bytes()));
  if (kind == FileKind::il_only) {
    place.is_il_only = true;
    il_only_.push_back({std::move(place), file});
  }
}

/// A counterpart is an image with the file's name. Failing that it is the assembly itself, in a composite or in a file
/// that was renamed, if that accounts for it on neither side.
void DiffInputs::open_counterparts(Diagnostics& diagnostics) {
  using Names = std::set<std::pair<bool, std::string>>;
  Names image_files;
  Names precompiled;
  Names il_files;
  for (const ComparedImage& each : images_) {
    image_files.emplace(each.is_new, each.file);
    for (const ModuleIndex module : each.image->modules().compiled()) {
      if (each.image->is_chosen(module)) {
        precompiled.emplace(each.is_new, each.image->modules().name(module));
      }
    }
  }
  for (const IlOnlyFile& each : il_only_) {
    il_files.emplace(each.place.is_new, each.place.file);
  }
  Names compared;
  for (auto& [place, file] : il_only_) {
    if (il_files.contains({!place.is_new, place.file})) {
      continue;
    }
    Diagnostics of_file;
    of_file.attempt([&] {
      std::unique_ptr<const CodeSource> image = open_il_only(file, options_, of_file);
      const std::string assembly(image->modules().name(ModuleIndex{0}));
      if (image_files.contains({!place.is_new, place.file}) ||
          (precompiled.contains({!place.is_new, assembly}) && !precompiled.contains({place.is_new, assembly}))) {
        compared.emplace(place.is_new, place.file);
        place.image = image.get();
        images_.push_back(place);
        opened_.push_back({"", std::move(image)});
      }
    });
    diagnostics.absorb(of_file, place.path);
  }
  il_only_.clear();
  std::erase_if(others_, [&](const OtherFile& each) { return compared.contains({each.is_new, each.name}); });
}

std::string namesake_in(const std::string& folder, const std::string& file) {
  const std::filesystem::path namesake = folder / std::filesystem::path(file).filename();
  const bool has_namesake = is_plain_file(file) && is_plain_file(namesake);
  return has_namesake && (!is_bundle(file) || is_bundle(namesake)) ? text_of(namesake) : folder;
}

} // namespace r2rscope
