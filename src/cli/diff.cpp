#include "base/escape.h"
#include "cli/image_command.h"
#include "report/diff/diff_report.h"
#include "report/diff/summary.h"

#include <embedded/diff_css.h>
#include <embedded/diff_js.h>

#include <algorithm>
#include <filesystem>

namespace r2rscope::cli {
namespace {

/// The images of both sides, the base's first.
class DiffInputs {
public:
  DiffInputs(OpenOptions options, std::span<const std::string> members)
      : options_(std::move(options)), members_(members) {}

  /// Throws if the side has no image.
  void add_side(const std::string& path, std::span<const GivenFile> files, bool is_new, Diagnostics& diagnostics) {
    const size_t earlier = opened.size();
    for (const GivenFile& file : files) {
      Diagnostics of_file;
      const bool is_sound = of_file.attempt([&] { add_file(file, is_new, of_file); });
      diagnostics.absorb(of_file, file.path.native());
      if (!is_sound && !file.is_found) {
        fail(diagnostics.list().back().problem, diagnostics.list().back().message);
      }
    }
    if (opened.size() == earlier) {
      fail(Problem::wrong_input, path, ": ", no_image_in_folder);
    }
  }

  std::vector<InputImage> opened;
  std::vector<ComparedImage> images;

private:
  void add_file(const GivenFile& given, bool is_new, Diagnostics& diagnostics) {
    const std::string name = concat(Escaped{given.relative.native()});
    for (InputImage& each : open_given(given, options_, members_, diagnostics)) {
      const bool is_member = !each.member.empty();
      const std::string member = given.is_found ? concat(name, '/', each.member) : each.member;
      images.push_back({each.image.get(), is_member ? member : name,
                        concat(given.path.native(), is_member ? ": " : "", each.member), is_new});
      opened.push_back(std::move(each));
    }
  }

  OpenOptions options_;
  std::span<const std::string> members_;
};

/// As diff(1) does, a file stands against its namesake in a folder. But a bundle is a whole app, and its namesake
/// among the files of one is only the host.
std::string namesake_in(const std::string& folder, const std::string& file) {
  const std::filesystem::path namesake = folder / std::filesystem::path(file).filename();
  std::error_code missing;
  const bool has_namesake =
      std::filesystem::is_regular_file(file, missing) && std::filesystem::is_regular_file(namesake, missing);
  return has_namesake && (!is_bundle(file) || is_bundle(namesake)) ? namesake.native() : folder;
}

class DiffCommand final : public Command {
  Help help() const override {
    return {"diff",
            "What changed between two images, captures or folders",
            {"old/App.dll new/App.dll", "old/App.dll new/App.dll Bag.Count --debug-info",
             "old/publish new/publish --max-growth 2% --format markdown",
             "App.dll app.capture --format html -o diff.html"}};
  }

  std::vector<Option> options() override {
    std::vector<std::string> metrics{"all"};
    for (const MetricNames& names : metric_names) {
      metrics.emplace_back(names.option);
    }
    CompareOptions& compared = request_.options;
    std::vector<Option> options{
        {"BASE",
         "An image, composite, component, single-file bundle or JIT capture, or a folder of them",
         &base_,
         "",
         {},
         true},
        {"NEW", "What to compare with it", &new_, "", {}, true},
        {"PATTERN", "Compare and list only these methods, and their counterparts", &request_.query.pattern},
        {"--rva", "Select the method that holds this hexadecimal address on either side", &addresses_, "ADDRESS"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature", &request_.query.is_regex},
        {"--debug-info", "Also compare IL offsets, inlinees and variables", &compared.debug_info},
        {"--gc", "Also compare which registers and stack slots hold references", &compared.gc},
        {"--unwind", "Also compare unwind headers and codes", &compared.unwind},
        {"--metric", "What to rank by; may be repeated (default: size)", &metrics_, "", metrics},
        {"--max-growth", "Exit with 1 only if the first metric's total grows by more: 2%, 4096, 10kB", &max_growth_,
         "AMOUNT"},
        {"--top", "Rows in each ranking, or all (default: 20, and 10 in Markdown)", &top_, "N"},
        {"--listings", "Methods to list, or all (default: all with a PATTERN or if at most 10 differ; 500 in HTML)",
         &listings_, "N"},
        {"-U,--context", "Unchanged lines around each change, or all (default: 3)", &context_, "N"},
        {"--syntax", "Of x64 and x86 instructions (default: intel)", &syntax_, "", {"intel", "att"}},
        {"--member", "Of single-file bundles, compare only this assembly (default: all)", &members_, "NAME"},
        references_.option(),
    };
    offsets_.add(options);
    document_.formats.insert(document_.formats.end(), {"markdown", "html"});
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    const std::array paths{namesake_in(base_, new_), namesake_in(new_, base_)};
    document_.page = HtmlPage{concat(base_, " against ", new_), {embedded::diff_css}, {embedded::diff_js}};
    return write_document(document_, paths, [&](Sink& sink, Diagnostics& diagnostics) {
      request_.query.addresses = parse_addresses("--rva", addresses_);
      const std::optional<Budget> budget =
          max_growth_.empty() ? std::nullopt : std::optional<Budget>(max_growth_.back());
      const size_t top = read_top(top_.empty() ? default_top() : top_);
      const size_t listings = read_count("--listings", listings_.empty() ? "0" : listings_);
      const size_t context = read_count("--context", context_);

      DiffInputs inputs({references_.paths(), {.enabled = false}}, members_);
      std::vector<GivenFile> files = files_given(paths[0]);
      const size_t base_count = files.size();
      std::ranges::copy(files_given(paths[1]), std::back_inserter(files));
      require_bundle_for(members_, files);
      inputs.add_side(paths[0], std::span(files).first(base_count), false, diagnostics);
      inputs.add_side(paths[1], std::span(files).subspan(base_count), true, diagnostics);
      complete_request(inputs.images);
      ProgressLine progress;
      request_.progress = std::ref(progress);
      const Comparison comparison(inputs.images, request_, diagnostics);
      const DiffView view{comparison,
                          paths[0],
                          paths[1],
                          top,
                          listings_.empty() ? default_listings(comparison.differences().size()) : listings,
                          context,
                          budget};
      write(sink, view);
      for (const ComparedImage& each : inputs.images) {
        Diagnostics missing;
        each.image->modules().report_missing(missing);
        diagnostics.absorb(missing, each.path);
      }
      return verdict(view, inputs.opened);
    });
  }

  Format format() const { return format_named(document_.format); }
  const char* default_top() const { return format() == Format::markdown ? "10" : "20"; }

  size_t default_listings(size_t differences) const {
    constexpr size_t few = 10;
    constexpr size_t in_page = 500;
    if (!request_.query.empty() || differences <= few) {
      return differences;
    }
    return format() == Format::html ? in_page : 0;
  }

  void complete_request(std::span<const ComparedImage> images) {
    for (const std::string& typed : metrics_.empty() ? std::vector<std::string>{"size"} : metrics_) {
      for (size_t index = 0; index < metric_names.size(); ++index) {
        if (const auto metric = static_cast<Metric>(index);
            (typed == "all" || typed == names_of(metric).option) && std::ranges::count(request_.metrics, metric) == 0) {
          request_.metrics.push_back(metric);
        }
      }
    }
    const auto has_capture = [&](bool is_new) {
      return std::ranges::any_of(
          images, [&](const ComparedImage& each) { return each.is_new == is_new && each.image->capture() != nullptr; });
    };
    CompareOptions& options = request_.options;
    options.has_captures = has_capture(false) || has_capture(true);
    const OffsetStyle natural = options.has_captures ? OffsetStyle::jit : OffsetStyle::il;
    options.offsets = offsets_.style() == OffsetStyle::natural ? natural : offsets_.style();
    options.mixes_notations = has_capture(false) != has_capture(true);
    options.syntax = syntax_ == "att" ? Syntax::att : Syntax::intel;
    options.measures_tables = format() == Format::json || format() == Format::html || options.gc ||
                              options.debug_info || std::ranges::max(request_.metrics) >= Metric::gc_size;
    request_.jobs = document_.jobs;
  }

  void write(Sink& sink, const DiffView& view) const {
    // GitHub takes 65,536 characters in a comment.
    constexpr size_t comment_size = 65'000;
    switch (format()) {
    case Format::text: print_diff_text(sink, view, document_.sink.color); break;
    case Format::markdown: print_diff_markdown(sink, view, listings_.empty() ? comment_size : SIZE_MAX); break;
    default: describe_diff(sink, view);
    }
  }

  Exit verdict(const DiffView& view, std::span<const InputImage> images) const {
    const Comparison& comparison = view.comparison;
    if (!request_.query.empty() && comparison.differences().empty() && comparison.unchanged() == 0) {
      print_no_match(images, request_.query);
      return Exit::finding;
    }
    if (!view.is_within_budget()) {
      print_message(budget_sentence(view));
      return Exit::finding;
    }
    return view.budget || comparison.differences().empty() ? Exit::done : Exit::finding;
  }

  std::string base_;
  std::string new_;
  ComparisonRequest request_;
  std::vector<std::string> addresses_;
  std::vector<std::string> metrics_;
  /// A list, so that an empty value is refused and not taken for no budget.
  std::vector<std::string> max_growth_;
  std::string top_;
  std::string listings_;
  std::string context_ = "3";
  std::string syntax_;
  OffsetsOption offsets_;
  std::vector<std::string> members_;
  ReferencesOption references_;
  DocumentArguments document_;
};

} // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

} // namespace r2rscope::cli
