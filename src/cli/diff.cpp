#include "cli/diff_inputs.h"
#include "cli/image_command.h"
#include "report/diff/diff_report.h"
#include "report/diff/summary.h"

#include <algorithm>

namespace r2rscope::cli {
namespace {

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
        {"--max-growth",
         "Exit with 1 only if the first metric's total grows by more (2%, 4096, 10kB), or an assembly loses its code",
         &max_growth_, "AMOUNT"},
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
    document_.page = diff_page(concat(base_, " against ", new_));
    return write_document(document_, paths, [&](Sink& sink, Diagnostics& diagnostics) {
      request_.query.addresses = parse_addresses("--rva", addresses_);
      choose_metrics();
      const std::optional<Budget> budget =
          max_growth_.empty() ? std::nullopt : std::optional(Budget(max_growth_.back(), request_.metrics.front()));
      const size_t top = read_top(top_.empty() ? default_top() : top_);
      const size_t listings = read_count("--listings", listings_.empty() ? "0" : listings_);
      const size_t context = read_count("--context", context_);

      const DiffInputs inputs(paths, {references_.paths(), {.enabled = false}}, members_, diagnostics);
      complete_request(inputs.images());
      ProgressLine progress;
      request_.progress = std::ref(progress);
      const Comparison comparison(inputs.images(), request_, diagnostics);
      for (const ComparedImage& each : inputs.images()) {
        Diagnostics missing;
        each.image->modules().report_missing(missing);
        diagnostics.absorb(missing, each.path);
      }
      const DiffView view{comparison,
                          paths[0],
                          paths[1],
                          top,
                          listings_.empty() ? default_listings(comparison.differences().size()) : listings,
                          context,
                          budget,
                          request_.query.empty() ? OtherFiles::compare(inputs.others()) : OtherFiles()};
      write(sink, view);
      // Only some formats measure these tables, so damage in them must not decide the exit status.
      for (const Diagnostic& problem : comparison.measuring_problems().list()) {
        print_message(concat(problem.message, "; the table is not compared, and measures 0"));
      }
      return verdict(view, inputs.opened());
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

  void choose_metrics() {
    for (const std::string& typed : metrics_.empty() ? std::vector<std::string>{"size"} : metrics_) {
      for (size_t index = 0; index < metric_names.size(); ++index) {
        if (const auto metric = static_cast<Metric>(index);
            (typed == "all" || typed == names_of(metric).option) && std::ranges::count(request_.metrics, metric) == 0) {
          request_.metrics.push_back(metric);
        }
      }
    }
  }

  void complete_request(std::span<const ComparedImage> images) {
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
    options.measures_tables = format() == Format::json || format() == Format::html || request_.compares_tables();
    request_.jobs = document_.jobs;
  }

  void write(Sink& sink, const DiffView& view) const {
    // GitHub takes 65,536 characters in a comment, to which a workflow may add a line.
    constexpr size_t comment_size = 65'000;
    switch (format()) {
    case Format::text: print_diff_text(sink, view, document_.sink.color); break;
    case Format::markdown: print_diff_markdown(sink, view, listings_ == "all" ? SIZE_MAX : comment_size); break;
    case Format::html: describe_diff_page(sink, view); break;
    default: describe_diff(sink, view);
    }
  }

  Exit verdict(const DiffView& view, std::span<const InputImage> images) const {
    if (!request_.query.empty() && view.comparison.has_no_method()) {
      print_no_match(images, request_.query);
      return Exit::finding;
    }
    if (!view.budget) {
      return view.has_differences() ? Exit::finding : Exit::done;
    }
    const std::vector<std::string> failures = gate_failures(view);
    std::ranges::for_each(failures, print_message);
    return failures.empty() ? Exit::done : Exit::finding;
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
