#include "export/export_files.h"

#include "export/own_files.h"
#include "os/files.h"
#include "os/path.h"
#include "sources/input/given_files.h"
#include "sources/input/write_guards.h"
#include "sources/r2r/image.h"

#include <algorithm>

namespace r2rscope {
namespace {

class FilesExporter {
public:
  explicit FilesExporter(const ExportRequest& request)
      : request_(request), exporter_(request.options),
        to_folder_(request.paths.size() > 1 || is_folder(request.paths.front()) || is_folder(request.output) ||
                   request.output.ends_with('/')) {}

  void run(Diagnostics& diagnostics) {
    const std::vector<GivenFile> files = list_files();
    for (size_t index = 0; index < files.size(); ++index) {
      if (request_.progress) {
        request_.progress("exporting", index, files.size());
      }
      Diagnostics problems;
      problems.attempt([&] { export_file(files[index], problems); });
      diagnostics.absorb(problems, text_of(files[index].path));
    }
    if (exported_.empty() && diagnostics.empty()) {
      diagnostics.add(
          Problem::wrong_input,
          concat(request_.paths.front(), request_.paths.size() > 1 ? " and the rest: " : ": ", no_image_in_folder));
    }
  }

private:
  bool is_perf_map() const { return request_.options.kind == ExportOptions::Kind::perf_map; }

  std::vector<GivenFile> list_files() const {
    std::vector<GivenFile> files;
    for (const std::string& path : request_.paths) {
      std::ranges::copy(files_given(path), std::back_inserter(files));
    }
    for (const GivenFile& given : files) {
      // A folder can hold the output of an earlier run.
      if (!given.is_found || !is_our_name(given.path)) {
        protect_input(given.path);
      }
    }
    for (const std::filesystem::path& path : request_.open.pdbs.paths) {
      if (!path_exists(path)) {
        fail(Problem::usage, text_of(path), ": there is no such file or folder");
      }
    }
    require_bundle_for(request_.members, files);
    return files;
  }

  static bool is_our_name(const std::filesystem::path& path) {
    return std::ranges::count(std::array{".debug", ".o", ".r2rmap", ".il"}, text_of(path.extension())) > 0;
  }

  /// A member's name can be anything, and must not lead out of the output folder.
  static std::filesystem::path folder_for(const GivenFile& given, const std::filesystem::path& member) {
    std::filesystem::path folder = given.relative;
    for (const std::filesystem::path& part : member.parent_path().relative_path()) {
      folder /= part == ".." ? "_" : part;
    }
    return folder;
  }

  void export_file(const GivenFile& given, Diagnostics& diagnostics) {
    const std::vector<OpenedSource> images = open_given(given, request_.open, request_.members, diagnostics);
    to_folder_ = to_folder_ || images.size() > 1;
    for (const OpenedSource& each : images) {
      Diagnostics problems;
      problems.attempt([&] {
        export_image(*each.image, each.member.empty() ? given.relative.parent_path() : folder_for(given, each.member),
                     problems);
      });
      diagnostics.absorb(problems, each.member);
    }
  }

  std::filesystem::path destination(const CodeSource& image, const std::filesystem::path& folder) const {
    if (!to_folder_) {
      return request_.output;
    }
    if (request_.output == "-") {
      fail(Problem::output, "there may be several images, so -o must name a folder");
    }
    std::filesystem::path path = request_.output / folder / image_name(image);
    if (is_perf_map()) {
      path.replace_extension(".ni.r2rmap");
    } else {
      path += request_.options.companion.relocatable ? ".o" : ".debug";
    }
    make_folder(path.parent_path());
    return path;
  }

  void export_image(const CodeSource& image, const std::filesystem::path& folder, Diagnostics& diagnostics) {
    // A composite can be reached through each of its components too.
    if (!exported_.insert(resolved_path(image.file().path())).second && as_image(image) != nullptr &&
        as_image(image)->header().is_composite()) {
      return;
    }
    const WriteGuard in_folder = is_perf_map() ? spare_all_but_perf_maps : spare_all_but_companions;
    exporter_.write(image, destination(image, folder), to_folder_ ? in_folder : spare_dotnet_files, diagnostics);
  }

  const ExportRequest& request_;
  SourceExporter exporter_;
  bool to_folder_;
  std::set<std::filesystem::path> exported_;
};

} // namespace

void export_files(const ExportRequest& request, Diagnostics& diagnostics) { FilesExporter(request).run(diagnostics); }

} // namespace r2rscope
