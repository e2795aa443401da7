#include "cli/document.h"

#include "os/environment.h"
#include "os/output_file.h"
#include "report/image_report.h"
#include "sources/capture/captured_code.h"
#include "sources/input/write_guards.h"

#include <algorithm>

namespace r2rscope::cli {
namespace {

bool wants_color(const std::string& choice, const OutputFile& output) {
  if (choice != "auto") {
    return choice == "always";
  }
  return output.is_terminal() && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

} // namespace

void DocumentArguments::add_options(std::vector<Option>& options) {
  options.push_back({"--format", concat("The form of the output (default: ", format, ')'), &format, "", formats});
  options.push_back({"-o,--output,--out", "Write to a file, whole or not at all", &output, "FILE"});
  options.push_back(
      {"--color", "When to use colour (default: auto, which heeds NO_COLOR)", &color, "", {"auto", "always", "never"}});
  options.push_back({"-j,--jobs", "Threads to use (default: one for each processor)", &jobs, "N"});
}

Exit write_document(DocumentArguments& arguments, std::span<const std::string> inputs,
                    const std::function<Exit(Sink&, Diagnostics&)>& describe) {
  std::ranges::for_each(inputs, protect_input);
  OutputFile file(arguments.output, spare_dotnet_files);
  TerminalOutput terminal(file);
  Output& output = file.is_terminal() ? static_cast<Output&>(terminal) : file;
  SinkOptions options = arguments.sink;
  options.format = format_named(arguments.format);
  options.naked = options.naked || options.format == Format::dasm;
  options.color = arguments.sink.color = wants_color(arguments.color, file);
  std::optional<PageOutput> page;
  if (options.format == Format::html && arguments.page) {
    page.emplace(output, *arguments.page);
    options.format = Format::json;
  }
  const std::unique_ptr<Sink> sink = page ? make_sink(*page, options) : make_sink(output, options);

  Diagnostics diagnostics;
  Exit exit = Exit::done;
  bool finished = false;
  {
    const Sink::Scope document = sink->record(Sink::no_key);
    finished = diagnostics.attempt([&] { exit = describe(*sink, diagnostics); });
    describe_diagnostics(*sink, diagnostics.list());
  }
  sink->flush();
  if (page) {
    page->finish();
  }
  if (CapturedCode::any_was_opened()) {
    file.keep_private();
  }
  if (finished) {
    file.commit();
  }
  return print_diagnostics(diagnostics, exit);
}

} // namespace r2rscope::cli
