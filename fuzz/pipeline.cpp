// What the commands do with a whole file. Their JSON must be valid, and their text must hold no control character.

#include "analysis/graph/method_graphs.h"
#include "analysis/search/find_methods.h"
#include "export/companion.h"
#include "export/perf_map.h"
#include "formats/capture/capture.h"
#include "formats/wasm/webcil.h"
#include "output/dot.h"
#include "report/address_report.h"
#include "report/coverage_reports.h"
#include "report/diff/diff_report.h"
#include "report/graph_report.h"
#include "report/image_report.h"
#include "report/listing_page.h"
#include "report/profile/profile_report.h"
#include "report/section_dump.h"
#include "report/size_report.h"
#include "report/use_reports.h"
#include "report/verify_report.h"
#include "sources/input/input.h"
#include "sources/r2r/image.h"
#include "targets.h"

#include <boost/json/parse.hpp>
#include <utf8/core.h>

#include <array>

namespace r2rscope::fuzz {
namespace {

void require_plain_text(std::string_view text) {
  const auto is_control = [](unsigned char each) { return (each < ' ' && each != '\n') || each == 0x7f; };
  require(std::ranges::none_of(text, is_control) && utf8::is_valid(text.begin(), text.end()), "text stays text");
}

void require_json(const std::string& text) {
  boost::system::error_code error;
  boost::json::parse(text, error);
  require(!error, "JSON is valid");
}

/// An image, with the steps that make up each command.
struct Run {
  const CodeSource& image;
  const MethodSelection& selection;
  Format format;
  Sink& sink;
  Diagnostics& diagnostics;

  void list_methods() const { describe_method_list(sink, selection, diagnostics); }

  void disassemble() const { describe_listings(sink, selection, {.il = true}, diagnostics); }

  void dump_methods() const {
    DumpOptions options;
    for (const Method& method : selection.images.front().methods) {
      attempt([&] { options.gc_states = {raw(image.functions()[method.function].code.rva + 5)}; });
    }
    describe_method_tables(sink, selection, options, diagnostics);
  }

  void dump_tables() const { dump_sections(sink, selection, std::array<std::string, 1>{"all"}, false, diagnostics); }

  void draw() const {
    MethodGraphs maker(image, {});
    std::vector<FlowGraph> graphs;
    for (const Method& method : selection.images.front().methods) {
      for (std::optional<FlowGraph> graph :
           {maker.of_native_code(method, diagnostics), maker.of_il(method, diagnostics)}) {
        if (graph) {
          graphs.push_back(std::move(*graph));
        }
      }
    }
    describe_graphs(sink, graphs);
    Text dot;
    print_dot(dot, graphs);
    require_plain_text(dot.view());
  }

  void symbolize() const {
    AddressReport report(sink, format, image, 0, diagnostics);
    for (const Method& method : selection.images.front().methods) {
      attempt([&] { report.add(concat(image.functions()[method.function].code.rva + 5)); });
    }
  }

  void check() const {
    const Sink::Scope findings = begin_findings(sink);
    describe_findings(sink, "Fuzzed.dll", verify(image, {.round_trip = true, .jobs = 1}).findings, true);
  }

  void draw_page() const { describe_listing_page(sink, selection, {}, {}, diagnostics); }

  void explain_missing() const {
    if (as_image(image) != nullptr) {
      describe_missing_methods(sink, {{{&image, "", find_missing_methods(image, {}, diagnostics)}}, 1}, diagnostics);
    }
  }

  void explain_conditions() const {
    if (as_image(image) != nullptr) {
      describe_conditional_methods(sink, selection, diagnostics);
    }
  }

  void explain_causes() const {
    if (as_image(image) != nullptr) {
      describe_causes(sink, selection, diagnostics);
    }
  }

  void measure() const {
    SizeResult result{.tree = std::make_unique<SizeTree>(
                          std::vector{Level::generic, Level::definition, Level::method, Level::part}, true)};
    SizeTree& tree = *result.tree;
    measure_file(image.file(), false, {.tracks_owners = true, .jobs = 1}, diagnostics,
                 [&](const FileSizes& file, Diagnostics& problems) {
                   tree.add(file, "Fuzzed.dll", false, 1, problems);
                   result.parts += file.parts;
                   Retainers().add(file, 3, 1, problems);
                 });
    require(tree.root().now.size == image.file().bytes().size(), "the groups add up to the file");
    tree.sort({});
    describe_size_groups(sink, result);
  }

  void compare() const {
    static const std::unique_ptr<const CodeSource> base =
        open_source(InputFile::open(samples() / "linux-x64/Demo.dll"), {}, diagnostics);
    const bool is_capture = as_image(image) == nullptr;
    ComparisonRequest request{.metrics = {Metric::size}, .jobs = 1};
    request.options.gc = request.options.debug_info = request.options.measures_tables = true;
    request.options.has_captures = request.options.mixes_notations = is_capture;
    const std::vector<ComparedImage> images{{base.get(), "Demo.dll", "Demo.dll", false},
                                            {&image, "Demo.dll", "Fuzzed.dll", true}};
    const DiffResult result{"base", "new", {}, std::make_unique<const Comparison>(images, request, diagnostics)};
    const DiffView view{result, 10, 4, 3};
    format == Format::json ? describe_diff_page(sink, view) : print_diff_markdown(sink, view, SIZE_MAX);
  }

  void report_samples() const {
    const Profile profile = Profile::of(image, diagnostics);
    if (format == Format::json) {
      describe_profile(sink, profile, SIZE_MAX);
    } else {
      describe_profile_tables(sink, profile, SIZE_MAX);
      write_folded_stacks(sink, profile);
    }
  }

  void export_all() const {
    if (as_image(image) == nullptr) {
      return;
    }
    StringOutput text;
    StringOutput companion;
    write_perf_map(text, image, diagnostics);
    const IlListing listing(image, "Fuzzed.il", diagnostics, 1);
    write_companion(companion, image, {.listing = &listing, .listing_output = &text, .jobs = 1}, diagnostics);
    require_plain_text(text.contents());
  }
};

constexpr std::array steps{
    &Run::list_methods,       &Run::disassemble,    &Run::dump_methods, &Run::dump_tables, &Run::draw,
    &Run::symbolize,          &Run::check,          &Run::export_all,   &Run::draw_page,   &Run::explain_missing,
    &Run::explain_conditions, &Run::explain_causes, &Run::measure,      &Run::compare,     &Run::report_samples};

void run_step(const CodeSource& image, const MethodSelection& selection, Format format, void (Run::*step)() const) {
  StringOutput output;
  const std::unique_ptr<Sink> sink = make_sink(output, {.format = format});
  {
    Diagnostics diagnostics;
    const Sink::Scope document = sink->record(Sink::no_key);
    diagnostics.attempt([&] { (Run{image, selection, format, *sink, diagnostics}.*step)(); });
    describe_diagnostics(*sink, diagnostics.list());
  }
  sink->flush();
  require_plain_text(output.contents());
  if (format == Format::json) {
    require_json(output.contents());
  }
}

} // namespace

void pipeline(Bytes input) {
  const OpenOptions options{.references = {samples() / "composite", samples() / "pdb-composite", samples() / "bubble"}};
  Diagnostics diagnostics;
  for (const auto& [member, image] : open_input(file_of(input), options, {}, diagnostics)) {
    const MethodSelection selection{{{image.get(), member, find_methods(*image, {}, diagnostics)}}, 1};
    for (const auto step : steps) {
      // The parity of the size picks the format, which halves the cost of an input.
      run_step(*image, selection, input.size() % 2 == 0 ? Format::json : Format::text, step);
    }
  }
}

void wasm(Bytes input) {
  if (Webcil::find(input)) {
    pipeline(input);
  }
}

void capture(Bytes input) {
  if (Capture::has_signature(input)) {
    pipeline(input);
  }
}

} // namespace r2rscope::fuzz
