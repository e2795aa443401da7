#include "cli/command.h"
#include "cli/given_files.h"
#include "cli/messages.h"
#include "export/companion.h"
#include "export/own_files.h"
#include "export/perf_map.h"
#include "os/files.h"
#include "os/path.h"
#include "sources/input/input.h"
#include "sources/input/write_guards.h"
#include "sources/r2r/image.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace r2rscope::cli {
namespace {

namespace fs = std::filesystem;

class ExportCommand final : public Command {
  Help help() const override {
    return {"export",
            "Symbols, lines, variables and unwind tables for native tools",
            {"App.dll -o App.dll.debug", "bin/Release/publish -o symbols", "App.dll --as r2rmap -o App.ni.r2rmap"}};
  }

  std::vector<Option> options() override {
    return {
        {"PATH,-i,--in", "Images, composites, single-file bundles, and folders to search", &paths_, "", {}, true},
        {"-o,--output,--out,--perfmap-path",
         "A file, or - for standard output; a folder if there may be several",
         &output_,
         "OUT",
         {},
         true},
        {"--as", "An ELF and DWARF companion (default), or the runtime's perf map", &kind_, "", {"elf", "r2rmap"}},
        {"--create-perfmap", "The same as --as r2rmap", [this](bool /*on*/) { kind_ = "r2rmap"; }},
        {"--perfmap-format-version", "The only one that is written", &perf_map_version_, "", {"1"}},
        {"--relocatable", "Write an object file that a linker takes", &companion_.relocatable},
        {"--dwarf-version", "Default: 5", &dwarf_version_, "", {"4", "5"}},
        {"--dwarf64", "Use the 64-bit DWARF format", &companion_.dwarf64},
        {"--il-listing,!--no-il-listing", "Without a PDB, write NAME.il beside the output for lines to refer to",
         [this](bool on) { writes_listing_ = on; }},
        {"--member", "Of a single-file bundle, export only this assembly (default: all)", &members_, "NAME"},
        {"--pdb", "A portable PDB, or a folder in which to look for them", &pdbs_, "PATH"},
        references_.option(),
        {"-j,--jobs", "Threads to use (default: one for each processor)", &companion_.jobs, "N"},
    };
  }

  Exit run() override {
    companion_.dwarf_version = dwarf_version_ == "4" ? 4 : 5;
    to_folder_ = paths_.size() > 1 || is_folder(paths_.front()) || is_folder(output_) || output_.ends_with('/');
    if (output_.empty()) {
      fail(Problem::usage, "-o needs a name");
    }
    Diagnostics diagnostics;
    diagnostics.attempt([&] {
      open_ = {references_.paths(), {.paths = {pdbs_.begin(), pdbs_.end()}}};
      const std::vector<GivenFile> files = list_files();
      ProgressLine progress;
      for (size_t index = 0; index < files.size(); ++index) {
        progress("exporting", index, files.size());
        Diagnostics problems;
        problems.attempt([&] { export_file(files[index], problems); });
        diagnostics.absorb(problems, text_of(files[index].path));
      }
    });
    if (exported_.empty() && diagnostics.empty()) {
      diagnostics.add(Problem::wrong_input,
                      concat(paths_.front(), paths_.size() > 1 ? " and the rest: " : ": ", no_image_in_folder));
    }
    return print_diagnostics(diagnostics);
  }

  std::vector<GivenFile> list_files() {
    std::vector<GivenFile> files;
    for (const std::string& path : paths_) {
      std::ranges::copy(files_given(path), std::back_inserter(files));
    }
    for (const GivenFile& given : files) {
      // A folder can hold the output of an earlier run.
      if (!given.is_found || !is_our_name(given.path)) {
        protect_input(given.path);
      }
    }
    for (const std::string& path : pdbs_) {
      if (!path_exists(path)) {
        fail(Problem::usage, path, ": there is no such file or folder");
      }
    }
    require_bundle_for(members_, files);
    return files;
  }

  static bool is_our_name(const fs::path& path) {
    return std::ranges::count(std::array{".debug", ".o", ".r2rmap", ".il"}, text_of(path.extension())) > 0;
  }

  void export_file(const GivenFile& given, Diagnostics& diagnostics) {
    const std::vector<InputImage> images = open_given(given, open_, members_, diagnostics);
    to_folder_ = to_folder_ || images.size() > 1;
    for (const InputImage& each : images) {
      Diagnostics problems;
      problems.attempt([&] {
        export_image(*each.image, each.member.empty() ? given.relative.parent_path() : given.relative, problems);
      });
      diagnostics.absorb(problems, each.member);
    }
  }

  fs::path destination(const Image& image, const fs::path& folder) const {
    if (!to_folder_) {
      return output_;
    }
    if (output_ == "-") {
      fail(Problem::output, "there may be several images, so -o must name a folder");
    }
    fs::path path = output_ / folder / image_name(image);
    if (kind_ == "r2rmap") {
      path.replace_extension(".ni.r2rmap");
    } else {
      path += companion_.relocatable ? ".o" : ".debug";
    }
    make_folder(path.parent_path());
    return path;
  }

  /// Returns the path, if it is free to write.
  fs::path claim(const fs::path& path) {
    if (!outputs_.insert(resolved_path(path)).second) {
      fail(Problem::usage, text_of(path), " would be written twice");
    }
    return path;
  }

  void export_image(const Image& image, const fs::path& folder, Diagnostics& diagnostics) {
    require_precompiled(image);
    // A composite can be reached through each of its components too.
    if (!exported_.insert(resolved_path(image.file().path())).second && require_image(image).header().is_composite()) {
      return;
    }
    const fs::path path = destination(image, folder);
    const WriteGuard in_folder = kind_ == "r2rmap" ? spare_all_but_perf_maps : spare_all_but_companions;
    OutputFile output(claim(path), to_folder_ ? in_folder : spare_dotnet_files);
    if (kind_ == "r2rmap") {
      write_perf_map(output, image, diagnostics);
    } else {
      export_companion(image, path, output, diagnostics);
    }
    output.commit();
    image.modules().report_missing(diagnostics);
    image.originals().report_unused(diagnostics);
  }

  void export_companion(const Image& image, const fs::path& path, OutputFile& output, Diagnostics& diagnostics) {
    if (output.is_terminal()) {
      fail(Problem::usage, "an ELF file is not for a terminal; name a file with -o");
    }
    CompanionOptions options = companion_;
    std::optional<IlListing> listing;
    if (writes_listing_) {
      options.listing = &listing.emplace(image, image_name(image) + ".il", diagnostics, options.jobs);
    }
    // Nothing lies beside a pipe or a device.
    if (listing && output.can_seek()) {
      write_companion(output, claim(path.parent_path() / listing->recorded_name()), image, options, diagnostics);
    } else {
      write_companion(output, image, options, diagnostics);
    }
  }

  std::vector<std::string> paths_;
  std::string output_;
  std::string kind_ = "elf";
  std::string perf_map_version_;
  std::string dwarf_version_ = "5";
  std::vector<std::string> members_;
  std::vector<std::string> pdbs_;
  ReferencesOption references_;
  OpenOptions open_;
  CompanionOptions companion_;
  bool writes_listing_ = true;

  bool to_folder_ = false;
  std::set<fs::path> outputs_;
  std::set<fs::path> exported_;
};

} // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

} // namespace r2rscope::cli
