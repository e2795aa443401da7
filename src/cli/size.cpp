#include "analysis/size/measure_sizes.h"
#include "cli/command.h"
#include "cli/document.h"
#include "cli/references_option.h"
#include "cli/tier_option.h"
#include "os/path.h"
#include "report/size_page.h"
#include "report/size_report.h"

#include <algorithm>
#include <filesystem>

namespace r2rscope::cli {
namespace {

class SizeCommand final : public Command {
  Help help() const override {
    return {"size",
            "Where the bytes went",
            {"App.dll", "App.dll --by namespace,type", "App.dll --by generic", "App.dll --retained",
             "publish --base old/publish --by assembly", "App.dll --format html -o App.html"}};
  }

  std::vector<Option> options() override {
    document_.formats.insert(document_.formats.end(), {"csv", "html"});
    std::vector<Option> options{
        {"PATH", "Images, assemblies, single-file bundles, archives, JIT captures and folders", &paths_, "", {}, true},
        {"--by", "Group by file, assembly, namespace, type, definition, method, generic or part; nest with commas",
         &by_, "LEVELS"},
        {"--retained", "Rank methods and types by the bytes that are in the image only because of them", &retained_},
        {"--top", "Groups to show at each level, or all (default in text: 20, and 3 within each)", &top_, "N"},
        {"--base", "Show growth since this file or folder", &bases_, "INPUT"},
        {"--no-listings", "Leave the methods' listings out of the HTML page", &omits_listings_},
        {"--member", "Of a bundle or an archive, measure only this member, unpacked", &request_.measure.members,
         "NAME"},
        tier_.option(),
        references_.option(),
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    std::vector<std::string> inputs = paths_;
    inputs.insert(inputs.end(), bases_.begin(), bases_.end());
    const std::filesystem::path first = std::filesystem::path(paths_.front()).lexically_normal();
    document_.page = size_page(
        concat("Size of ", text_of((first.has_filename() ? first : first.parent_path()).filename()),
               paths_.size() > 1 ? " and others" : "", bases_.empty() ? "" : concat(" against ", bases_.front()),
               bases_.size() > 1 ? " and others" : ""));
    request_.inputs = SizeInputs::list(paths_, bases_);
    return write_document(document_, inputs, [&](Sink& sink, Diagnostics& diagnostics) {
      request_.order = order();
      request_.levels = levels();
      request_.keeps_short_names = is("html");
      request_.measure.open = {references_.paths(), {.enabled = has_listings()}, tier_.choice()};
      request_.measure.tracks_owners = !by_.empty() || is("csv") || is("html");
      request_.measure.jobs = document_.jobs;
      ProgressLine progress;
      request_.progress = std::ref(progress);
      if (retained_) {
        describe_retention(sink, diagnostics);
        return Exit::done;
      }

      const SizeResult result = is("html") ? measure_for_page(sink, diagnostics) : measure_sizes(request_, diagnostics);

      describe(sink, result);
      for (const std::string& composite : result.uncounted_composites) {
        print_message(concat("a component's code is in the composite ", composite, "; name that file too to count it"));
      }
      return Exit::done;
    });
  }

  bool is(std::string_view format) const { return document_.format == format; }
  bool has_listings() const { return is("html") && !omits_listings_; }

  std::vector<Level> levels() const {
    if (!by_.empty()) {
      std::vector<Level> typed = parse_levels(by_);
      if (has_listings() && std::ranges::count(typed, Level::method) == 0) {
        if (std::ranges::count(typed, Level::generic) + std::ranges::count(typed, Level::definition) == 0) {
          typed.push_back(Level::definition);
        }
        typed.push_back(Level::method);
      }
      return typed;
    }
    if (is("html")) {
      return {Level::assembly, Level::name_space, Level::type, Level::definition, Level::method};
    }
    return is("json") ? std::vector<Level>() : std::vector{is("csv") ? Level::part : Level::file};
  }

  SizeTree::Order order() const {
    const bool is_brief = top_.empty() && is("text");
    const size_t top = read_top(top_.empty() ? "all" : top_);
    return {!bases_.empty(), is_brief ? 20 : top, is_brief ? 3 : top,
            !bases_.empty() && is("text") && (is_brief || top != UINT32_MAX)};
  }

  void describe_retention(Sink& sink, Diagnostics& diagnostics) {
    if (!by_.empty() || !bases_.empty() || is("html")) {
      fail(Problem::usage, "--retained is a ranking of its own, without --by, --base or --format html");
    }
    request_.levels.clear();
    request_.measure.tracks_owners = true;
    Retainers retainers;
    const SizeResult result = measure_sizes(request_, diagnostics, [&](const FileSizes& file, Diagnostics& problems) {
      retainers.add(file, request_.order.top, document_.jobs, problems);
    });
    if (retainers.methods.empty() && diagnostics.empty()) {
      fail(Problem::wrong_input, paths_.front(), ": has no native code of its own to retain",
           result.uncounted_composites.empty() ? "" : "; name its composite");
    }
    if (is("json")) {
      describe_size_totals(sink, result);
    }
    describe_retainers(sink, result, retainers, format_named(document_.format));
  }

  /// Listings are written while their image is open.
  SizeResult measure_for_page(Sink& sink, Diagnostics& diagnostics) const {
    const Sink::Scope listings = begin_packed_listings(sink);
    return measure_sizes(request_, diagnostics, [&](const FileSizes& file, Diagnostics& problems) {
      if (has_listings() && file.image != nullptr) {
        describe_packed_listings(sink, *file.image, document_.jobs, problems);
      }
    });
  }

  void describe(Sink& sink, const SizeResult& result) const {
    if (is("json")) {
      describe_size_totals(sink, result);
      describe_size_groups(sink, result);
    } else if (is("html")) {
      describe_packed_groups(sink, result, has_listings(), document_.jobs);
    } else if (is("csv")) {
      describe_size_rows(sink, result);
    } else {
      describe_size_tables(sink, result, !by_.empty());
    }
  }

  std::vector<std::string> paths_;
  std::vector<std::string> by_;
  std::vector<std::string> bases_;
  ReferencesOption references_;
  TierOption tier_;
  std::string top_;
  bool omits_listings_ = false;
  bool retained_ = false;
  DocumentArguments document_;
  SizeRequest request_;
};

} // namespace

std::unique_ptr<Command> make_size_command() { return std::make_unique<SizeCommand>(); }

} // namespace r2rscope::cli
