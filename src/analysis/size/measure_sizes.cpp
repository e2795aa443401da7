#include "analysis/size/measure_sizes.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "os/files.h"
#include "os/path.h"

#include <algorithm>
#include <set>

namespace r2rscope {
namespace {

std::vector<GivenFile> distinct_files(std::span<const std::string> paths, bool relative_names,
                                      Diagnostics& diagnostics) {
  std::vector<GivenFile> given;
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    const std::vector<GivenFile> files = files_given(path);
    if (files.empty()) {
      diagnostics.add(Problem::wrong_input, path + ": the folder has no files");
    }
    for (const GivenFile& file : files) {
      if (seen.insert(full_path(file.path)).second) {
        given.push_back({file.path, relative_names ? file.relative : file.path, file.is_found});
      }
    }
  }
  return given;
}

/// An archive that is given alone stands for a folder, so that it compares with one.
std::string group_name(const GivenFile& given, const FileSizes& file, bool is_alone) {
  if (is_alone && file.packed_size) {
    return std::string(file.member.empty() ? "[archive]" : file.member);
  }
  return concat(text_of(given.relative), file.member.empty() ? "" : "/", file.member);
}

using NamedSizesVisitor = std::function<void(const FileSizes&, const std::string&, Diagnostics&)>;

/// Adds each file to the tree, and then visits it. Throws if not one can be measured.
void measure_side(const SizeRequest& request, std::span<const GivenFile> files, bool is_base, SizeTree& tree,
                  Diagnostics& diagnostics, const NamedSizesVisitor& visit) {
  bool has_any = false;
  for (size_t index = 0; index < files.size(); ++index) {
    if (request.progress) {
      request.progress("measuring", index, files.size());
    }
    const GivenFile& given = files[index];
    const auto add = [&](const FileSizes& file, Diagnostics& problems) {
      const std::string name = group_name(given, file, files.size() == 1);
      tree.add(file, name, is_base, request.measure.jobs, problems);
      visit(file, name, problems);
      has_any = true;
    };
    Diagnostics of_file;
    of_file.attempt([&] {
      const InputFile file = InputFile::open(given.path);
      measure_file(file, given.is_found, request.measure, of_file, add);
      require_not_ruined(file);
    });
    diagnostics.absorb(of_file, text_of(given.path));
  }
  if (const std::vector<Diagnostic> causes = diagnostics.list(); !has_any && !causes.empty()) {
    fail(causes.back().problem, causes.back().message);
  }
}

bool has_file_named(const SizeResult& result, std::string_view name) {
  return std::ranges::any_of(result.files, [&](const SizeResult::File& file) {
    return lower_case(text_of(std::filesystem::path(file.path).filename())) == lower_case(name);
  });
}

} // namespace

SizeInputs SizeInputs::list(std::span<const std::string> paths, std::span<const std::string> bases) {
  SizeInputs inputs;
  if (!bases.empty()) {
    inputs.base = distinct_files(bases, true, inputs.problems);
  }
  inputs.files = distinct_files(paths, paths.size() == 1 || !bases.empty(), inputs.problems);
  if (inputs.files.size() == 1 && inputs.base && inputs.base->size() == 1 &&
      !(inputs.base->front().is_found && is_bundle(inputs.files.front().path))) {
    inputs.base->front().relative = inputs.files.front().relative;
  }
  return inputs;
}

SizeResult measure_sizes(const SizeRequest& request, Diagnostics& diagnostics, const FileSizesVisitor& visit) {
  const SizeInputs& inputs = request.inputs;
  std::vector<GivenFile> all = inputs.base.value_or(std::vector<GivenFile>());
  all.insert(all.begin(), inputs.files.begin(), inputs.files.end());
  require_bundle_for(request.measure.members, all);
  Diagnostics of_folders = inputs.problems;
  diagnostics.absorb(of_folders);

  SizeResult result{.tree = std::make_unique<SizeTree>(request.levels, request.keeps_short_names)};
  if (inputs.base) {
    PartSizes& base = result.base.emplace();
    measure_side(request, *inputs.base, true, *result.tree, diagnostics,
                 [&](const FileSizes& file, const std::string&, Diagnostics&) {
                   base += file.parts;
                   result.base_packed_size += file.packed_size.value_or(file.parts.total());
                   result.has_archive = result.has_archive || file.packed_size;
                 });
  }
  std::set<std::string> composites;
  measure_side(request, inputs.files, false, *result.tree, diagnostics,
               [&](const FileSizes& file, const std::string& name, Diagnostics& problems) {
                 result.parts += file.parts;
                 result.packed_size += file.packed_size.value_or(file.parts.total());
                 result.has_archive = result.has_archive || file.packed_size;
                 result.files.push_back({text_of(file.path), file.parts, concat(Escaped{name}), file.packed_size});
                 if (!file.composite.empty()) {
                   composites.emplace(file.composite);
                 }
                 if (visit) {
                   visit(file, problems);
                 }
               });
  result.tree->sort(request.order);
  std::ranges::copy_if(composites, std::back_inserter(result.uncounted_composites),
                       [&](const std::string& name) { return !has_file_named(result, name); });
  return result;
}

} // namespace r2rscope
