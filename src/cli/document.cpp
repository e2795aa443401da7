#include "cli/document.h"

#include "base/environment.h"
#include "base/escape.h"
#include "base/output_file.h"
#include "report/image_report.h"

#include <cstdio>
#include <filesystem>

namespace r2rscope::cli {
namespace {

bool wants_color(const std::string& choice, const OutputFile& output) {
  if (choice != "auto") {
    return choice == "always";
  }
  return output.is_terminal() && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

} // namespace

void print_message(std::string_view message) {
  static_cast<void>(std::fputs(concat("r2rscope: ", Escaped{message}, '\n').c_str(), stderr));
}

void require_references(std::span<const std::string> references) {
  for (const std::string& reference : references) {
    if (std::error_code error; !std::filesystem::exists(reference, error)) {
      fail(Problem::usage, "--reference ", reference, ": there is no such file or folder");
    }
  }
}

void DocumentArguments::add_options(std::vector<Option>& options) {
  options.push_back({"--format", concat("The form of the output (default: ", format, ')'), &format, "", formats});
  options.push_back({"-o,--output", "Write to a file, whole or not at all", &output, "FILE"});
  options.push_back(
      {"--color", "When to use colour (default: auto, which heeds NO_COLOR)", &color, "", {"auto", "always", "never"}});
  options.push_back({"-j,--jobs", "Threads to use (default: one for each processor)", &jobs, "N"});
}

Exit write_document(DocumentArguments& arguments, std::span<const std::string> inputs,
                    const std::function<Exit(Sink&, Diagnostics&)>& describe) {
  for (const std::string& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, arguments.output, missing)) {
      fail(Problem::usage, arguments.output, " is an input, and will not be overwritten");
    }
  }
  OutputFile output(arguments.output);
  SinkOptions options = arguments.sink;
  options.format = format_named(arguments.format);
  options.naked = options.naked || options.format == Format::dasm;
  options.color = arguments.sink.color = wants_color(arguments.color, output);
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
  if (finished) {
    output.commit();
  }
  for (const Diagnostic& diagnostic : diagnostics.list()) {
    print_message(diagnostic.message);
  }
  return diagnostics.empty() ? exit : Exit::trouble;
}

} // namespace r2rscope::cli
