#include "base/ascii.h"
#include "base/folders.h"
#include "cli/command.h"
#include "cli/document.h"
#include "report/size_report.h"
#include "size/file_sizes.h"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>

namespace r2rscope::cli {
namespace {

class SizeCommand final : public Command {
  Help help() const override {
    return {
        "size",
        "Where the bytes went",
        {"App.dll", "App.dll --by namespace,type", "App.dll --by generic", "publish --base old/publish --by assembly"}};
  }

  std::vector<Option> options() override {
    document_.formats.emplace_back("csv");
    std::vector<Option> options{
        {"PATH", "Images, assemblies, single-file bundles, JIT captures and folders", &paths_, "", {}, true},
        {"--by", "Group by file, assembly, namespace, type, method, generic or part; nest with commas", &by_, "LEVELS"},
        {"--top", "Groups to show at each level; 0 for all (default in text: 20, and 3 within each)", &top_, "N"},
        {"--base", "Show growth since this file or folder", &bases_, "PATH"},
        {"--member", "Of a single-file bundle, measure only this member, unpacked", &measure_.members, "NAME"},
        {"-r,--reference", "A file or folder with assemblies that the images need for names", &references_, "PATH"},
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    std::vector<std::string> inputs = paths_;
    inputs.insert(inputs.end(), bases_.begin(), bases_.end());
    return write_document(document_, inputs, [&](Sink& sink, Diagnostics& diagnostics) {
      require_references(references_);
      SizeTree tree(by_.empty() ? default_levels() : parse_levels(by_));
      measure_.open = {{references_.begin(), references_.end()}, {.enabled = false}};
      measure_.tracks_owners = !by_.empty() || is("csv");
      measure_.jobs = document_.jobs;
      if (!bases_.empty()) {
        report_.base.emplace();
        measure_paths(bases_, true, tree, diagnostics);
      }
      measure_paths(paths_, false, tree, diagnostics);
      tree.sort(order());
      describe(sink, tree);
      note_composites();
      return Exit::done;
    });
  }

  bool is(std::string_view format) const { return document_.format == format; }

  std::vector<Level> default_levels() const {
    if (is("json")) {
      return {};
    }
    return {is("csv") ? Level::part : Level::file};
  }

  SizeTree::Order order() const {
    const bool is_brief = top_ == unset && is("text");
    const size_t top = top_ == unset || top_ == 0 ? SIZE_MAX : top_;
    return {!bases_.empty(), is_brief ? 20 : top, is_brief ? 3 : top, !bases_.empty() && is("text") && top_ != 0};
  }

  void describe(Sink& sink, const SizeTree& tree) const {
    if (is("json")) {
      describe_size_totals(sink, report_);
      describe_size_groups(sink, report_, tree);
    } else if (!report_.files.empty()) {
      is("csv") ? describe_size_rows(sink, report_, tree) : describe_size_tables(sink, report_, tree, !by_.empty());
    }
  }

  void measure_paths(const std::vector<std::string>& paths, bool is_base, SizeTree& tree, Diagnostics& diagnostics) {
    std::set<std::filesystem::path> seen;
    for (const std::string& path : paths) {
      const bool found = is_folder(path);
      const std::vector<std::filesystem::path> files =
          found ? files_below(path) : std::vector<std::filesystem::path>{path};
      if (files.empty()) {
        diagnostics.add(Problem::wrong_input, path + ": the folder has no files");
      }
      for (const std::filesystem::path& file : files) {
        if (std::error_code ignored; seen.insert(std::filesystem::absolute(file, ignored).lexically_normal()).second) {
          // Names that are the same in two builds pair their files.
          const std::filesystem::path relative = found ? file.lexically_relative(path) : file.filename();
          measure_one(file, found, paths.size() > 1 && bases_.empty() ? file : relative, is_base, tree, diagnostics);
        }
      }
    }
  }

  void measure_one(const std::filesystem::path& path, bool found, const std::filesystem::path& name, bool is_base,
                   SizeTree& tree, Diagnostics& diagnostics) {
    const auto add = [&](const FileSizes& file, Diagnostics& problems) {
      tree.add(file, file.member.empty() ? name.native() : concat(name.native(), '/', file.member), is_base,
               document_.jobs, problems);
      if (is_base && report_.base) {
        *report_.base += file.parts;
        return;
      }
      report_.parts += file.parts;
      report_.files.push_back({file.path.native(), file.parts});
      if (!file.composite.empty()) {
        composites_.emplace(file.composite);
      }
    };
    Diagnostics of_file;
    of_file.attempt([&] { measure_file(InputFile::open(path), found, measure_, of_file, add); });
    diagnostics.absorb(of_file, path.native());
  }

  void note_composites() const {
    for (const std::string& composite : composites_) {
      if (std::ranges::none_of(report_.files, [&](const SizeReport::File& file) {
            return lower_case(std::filesystem::path(file.path).filename().native()) == lower_case(composite);
          })) {
        print_message(concat("a component's code is in the composite ", composite, "; name that file too to count it"));
      }
    }
  }

  static constexpr unsigned unset = UINT_MAX;

  std::vector<std::string> paths_;
  std::vector<std::string> by_;
  std::vector<std::string> bases_;
  std::vector<std::string> references_;
  unsigned top_ = unset;
  MeasureOptions measure_;
  DocumentArguments document_;
  SizeReport report_;
  std::set<std::string> composites_;
};

} // namespace

std::unique_ptr<Command> make_size_command() { return std::make_unique<SizeCommand>(); }

} // namespace r2rscope::cli
