#include "base/ascii.h"
#include "cli/command.h"
#include "cli/document.h"
#include "cli/given_files.h"
#include "os/files.h"
#include "os/path.h"
#include "report/size_page.h"
#include "report/size_report.h"
#include "sources/input/file_sizes.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace r2rscope::cli {
namespace {

/// Each once. `relative` is its name as a group.
std::vector<GivenFile> files_of(const std::vector<std::string>& paths, bool relative_names, Diagnostics& diagnostics) {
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

class SizeCommand final : public Command {
  Help help() const override {
    return {"size",
            "Where the bytes went",
            {"App.dll", "App.dll --by namespace,type", "App.dll --by generic",
             "publish --base old/publish --by assembly", "App.dll --format html -o App.html"}};
  }

  std::vector<Option> options() override {
    document_.formats.insert(document_.formats.end(), {"csv", "html"});
    std::vector<Option> options{
        {"PATH", "Images, assemblies, single-file bundles, JIT captures and folders", &paths_, "", {}, true},
        {"--by", "Group by file, assembly, namespace, type, method, generic or part; nest with commas", &by_, "LEVELS"},
        {"--top", "Groups to show at each level, or all (default in text: 20, and 3 within each)", &top_, "N"},
        {"--base", "Show growth since this file or folder", &bases_, "INPUT"},
        {"--no-listings", "Leave the methods' listings out of the HTML page", &omits_listings_},
        {"--member", "Of a single-file bundle, measure only this member, unpacked", &measure_.members, "NAME"},
        references_.option(),
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    std::vector<std::string> inputs = paths_;
    inputs.insert(inputs.end(), bases_.begin(), bases_.end());
    const std::filesystem::path first = std::filesystem::path(paths_.front()).lexically_normal();
    document_.page =
        size_page(concat("Size of ", text_of((first.has_filename() ? first : first.parent_path()).filename()),
                         paths_.size() > 1 ? " and others" : ""));
    // Before the output is begun, which may be in one of the folders. Names that are the same in two builds pair files.
    Diagnostics of_folders;
    std::vector<GivenFile> base_files = files_of(bases_, true, of_folders);
    const std::vector<GivenFile> files = files_of(paths_, paths_.size() == 1 || !bases_.empty(), of_folders);
    if (files.size() == 1 && base_files.size() == 1) {
      base_files.front().relative = files.front().relative;
    }
    return write_document(document_, inputs, [&](Sink& sink, Diagnostics& diagnostics) {
      const SizeTree::Order chosen_order = order();
      std::vector<GivenFile> all = files;
      all.insert(all.end(), base_files.begin(), base_files.end());
      require_bundle_for(measure_.members, all);
      SizeTree tree(levels());
      diagnostics.absorb(of_folders);
      measure_.open = {references_.paths(), {.enabled = has_listings()}};
      measure_.tracks_owners = !by_.empty() || is("csv") || is("html");
      measure_.jobs = document_.jobs;
      if (!bases_.empty()) {
        PartSizes& base = report_.base.emplace();
        measure_files(base_files, true, tree, diagnostics,
                      [&](const FileSizes& file, Diagnostics&) { base += file.parts; });
      }
      {
        // They are written while their image is open.
        const Sink::Scope listings = is("html") ? begin_packed_listings(sink) : sink.record(Sink::no_key, Layout::flat);
        measure_files(files, false, tree, diagnostics,
                      [&](const FileSizes& file, Diagnostics& problems) { add_file(sink, file, problems); });
      }
      tree.sort(chosen_order);
      describe(sink, tree);
      note_composites();
      return Exit::done;
    });
  }

  bool is(std::string_view format) const { return document_.format == format; }
  bool has_listings() const { return is("html") && !omits_listings_; }

  std::vector<Level> levels() const {
    if (!by_.empty()) {
      std::vector<Level> typed = parse_levels(by_);
      if (has_listings() && std::ranges::count(typed, Level::method) == 0) {
        typed.push_back(Level::method);
      }
      return typed;
    }
    if (is("html")) {
      return {Level::assembly, Level::name_space, Level::type, Level::method};
    }
    return is("json") ? std::vector<Level>() : std::vector{is("csv") ? Level::part : Level::file};
  }

  SizeTree::Order order() const {
    const bool is_brief = top_.empty() && is("text");
    const size_t top = read_top(top_.empty() ? "all" : top_);
    return {!bases_.empty(), is_brief ? 20 : top, is_brief ? 3 : top,
            !bases_.empty() && is("text") && (is_brief || top != UINT32_MAX)};
  }

  void describe(Sink& sink, const SizeTree& tree) const {
    if (is("json")) {
      describe_size_totals(sink, report_);
      describe_size_groups(sink, report_, tree);
    } else if (is("html")) {
      describe_packed_groups(sink, report_, tree, has_listings());
    } else {
      is("csv") ? describe_size_rows(sink, report_, tree) : describe_size_tables(sink, report_, tree, !by_.empty());
    }
  }

  /// Adds each file to the tree, and then visits it. Throws if not one can be measured.
  void measure_files(const std::vector<GivenFile>& files, bool is_base, SizeTree& tree, Diagnostics& diagnostics,
                     const FileSizesVisitor& visit) const {
    bool has_any = false;
    ProgressLine progress;
    for (size_t index = 0; index < files.size(); ++index) {
      progress("measuring", index, files.size());
      const GivenFile& given = files[index];
      const auto add = [&](const FileSizes& file, Diagnostics& problems) {
        tree.add(file, concat(text_of(given.relative), file.member.empty() ? "" : "/", file.member), is_base,
                 document_.jobs, problems);
        visit(file, problems);
        has_any = true;
      };
      Diagnostics of_file;
      of_file.attempt([&] {
        const InputFile file = InputFile::open(given.path);
        measure_file(file, given.is_found, measure_, of_file, add);
        require_not_ruined(file);
      });
      diagnostics.absorb(of_file, text_of(given.path));
    }
    if (const std::vector<Diagnostic> causes = diagnostics.list(); !has_any && !causes.empty()) {
      fail(causes.back().problem, causes.back().message);
    }
  }

  void add_file(Sink& sink, const FileSizes& file, Diagnostics& diagnostics) {
    report_.parts += file.parts;
    report_.files.push_back({text_of(file.path), file.parts});
    if (!file.composite.empty()) {
      composites_.emplace(file.composite);
    }
    if (has_listings() && file.image != nullptr) {
      describe_packed_listings(sink, *file.image, document_.jobs, diagnostics);
    }
  }

  void note_composites() const {
    for (const std::string& composite : composites_) {
      if (std::ranges::none_of(report_.files, [&](const SizeReport::File& file) {
            return lower_case(text_of(std::filesystem::path(file.path).filename())) == lower_case(composite);
          })) {
        print_message(concat("a component's code is in the composite ", composite, "; name that file too to count it"));
      }
    }
  }

  std::vector<std::string> paths_;
  std::vector<std::string> by_;
  std::vector<std::string> bases_;
  ReferencesOption references_;
  std::string top_;
  bool omits_listings_ = false;
  MeasureOptions measure_;
  DocumentArguments document_;
  SizeReport report_;
  std::set<std::string> composites_;
};

} // namespace

std::unique_ptr<Command> make_size_command() { return std::make_unique<SizeCommand>(); }

} // namespace r2rscope::cli
