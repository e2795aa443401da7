#include "analysis/diff/diff_builds.h"
#include "cli/image_command.h"
#include "cli/tier_option.h"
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
    CompareOptions& compared = request_.comparison.options;
    std::vector<Option> options{
        {"BASE",
         "An image, composite, component, single-file bundle or JIT capture, or a folder of them",
         &request_.base_path,
         "",
         {},
         true},
        {"NEW", "What to compare with it", &request_.new_path, "", {}, true},
        {"PATTERN", "Compare and list only these methods, and their counterparts", &request_.comparison.query.pattern},
        {"--rva", "Select the method that holds this hexadecimal address on either side", &addresses_, "ADDRESS"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature",
         &request_.comparison.query.is_regex},
        {"--debug-info", "Also compare IL offsets, inlinees and variables", &compared.debug_info},
        {"--gc", "Also compare which registers and stack slots hold references", &compared.gc},
        {"--unwind", "Also compare unwind headers and codes", &compared.unwind},
        {"--metric", "What to rank by; may be repeated (default: size, or time for profiles)", &metrics_, "", metrics},
        {"--max-growth",
         "Exit with 1 only if the first metric's total grows by more (2%, 4096, 10kB), or an assembly loses its code",
         &max_growth_, "AMOUNT"},
        {"--top", "Rows in each ranking, or all (default: 20, and 10 in Markdown)", &top_, "N"},
        {"--listings", "Methods to list, or all (default: all with a PATTERN or if at most 10 differ; more in HTML)",
         &listings_, "N"},
        {"-U,--context", "Unchanged lines around each change, or all (default: 3)", &context_, "N"},
        {"--syntax", "Of x64 and x86 instructions (default: intel)", &syntax_, "", {"intel", "att"}},
        {"--member", "Of single-file bundles, archives, compare only this assembly (default: all)", &request_.members,
         "NAME"},
        tier_.option(),
        references_.option(),
    };
    offsets_.add(options);
    document_.formats.insert(document_.formats.end(), {"markdown", "html"});
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    document_.page = diff_page(concat(request_.base_path, " against ", request_.new_path));
    return write_document(document_, request_.compared_paths(), [&](Sink& sink, Diagnostics& diagnostics) {
      read_comparison();
      const size_t top = read_top(top_.empty() ? default_top() : top_);
      const size_t listings = read_count("--listings", listings_.empty() ? "0" : listings_);
      const size_t context = read_count("--context", context_);
      request_.references = references_.paths();
      request_.tier = tier_.choice();
      ProgressLine progress;
      request_.comparison.progress = std::ref(progress);

      const DiffResult result = diff_builds(request_, diagnostics);

      write(sink, {result, top, listings_.empty() ? default_listings(*result.comparison) : listings, context,
                   listings_.empty()});
      // Only some formats measure these tables, so damage in them must not decide the exit status.
      for (const Diagnostic& problem : result.comparison->measuring_problems().list()) {
        print_message(concat(problem.message, "; the table is not compared, and measures 0"));
      }
      return verdict(result);
    });
  }

  Format format() const { return format_named(document_.format); }
  const char* default_top() const { return format() == Format::markdown ? "10" : "20"; }

  size_t default_listings(const Comparison& comparison) const {
    constexpr size_t few = 10;
    constexpr size_t few_in_page = 10'000;
    constexpr size_t in_page = 500;
    const bool is_page = format() == Format::html;
    const bool has_few = is_page ? comparison.unequal().size() <= few_in_page : comparison.differences().size() <= few;
    if (!request_.comparison.query.empty() || has_few) {
      return SIZE_MAX;
    }
    return is_page ? in_page : 0;
  }

  void read_comparison() {
    ComparisonRequest& comparison = request_.comparison;
    comparison.query.addresses = parse_addresses("--rva", addresses_);
    comparison.metrics = parse_metrics(metrics_);
    comparison.prefers_time = metrics_.empty() && max_growth_.empty();
    comparison.options.offsets = offsets_.style();
    comparison.options.syntax = syntax_ == "att" ? Syntax::att : Syntax::intel;
    comparison.options.measures_tables = format() == Format::json || format() == Format::html;
    comparison.jobs = document_.jobs;
    if (!max_growth_.empty()) {
      request_.budget.emplace(max_growth_.back(), comparison.metrics.front());
    }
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

  Exit verdict(const DiffResult& result) const {
    if (const MethodQuery& query = request_.comparison.query; !query.empty() && result.comparison->has_no_method()) {
      print_no_match(result.images, query);
      return Exit::finding;
    }
    std::ranges::for_each(gate_failures(result), print_message);
    const bool has_finding = result.budget ? result.fails_gate() : result.has_differences();
    return has_finding ? Exit::finding : Exit::done;
  }

  DiffRequest request_;
  std::vector<std::string> addresses_;
  std::vector<std::string> metrics_;
  /// A list, so that an empty value is refused and not taken for no budget.
  std::vector<std::string> max_growth_;
  std::string top_;
  std::string listings_;
  std::string context_ = "3";
  std::string syntax_;
  OffsetsOption offsets_;
  ReferencesOption references_;
  TierOption tier_;
  DocumentArguments document_;
};

} // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

} // namespace r2rscope::cli
