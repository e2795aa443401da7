#pragma once

// What every command that prints a result shares.

#include "base/diagnostics.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "output/html_page.h"
#include "output/sink.h"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope::cli {

struct DocumentArguments {
  std::string format = "text";
  std::vector<std::string> formats{"text", "json"};
  std::string output;
  std::string color = "auto";
  unsigned jobs = 0;
  SinkOptions sink;
  /// With it, `--format html` writes this page, whose data is the document as JSON.
  std::optional<HtmlPage> page;

  void add_options(std::vector<Option>& options);
  bool is_on_standard_output() const { return output.empty() || output == "-"; }
};

/// Writes one document, of which `describe` gives all but the diagnostics. Those also go to standard error. If
/// `describe` throws, JSON on standard output is still whole, and an output file is left as it was.
/// `describe` finds in `arguments.sink` whether to use colour.
Exit write_document(DocumentArguments& arguments, std::span<const std::string> inputs,
                    const std::function<Exit(Sink&, Diagnostics&)>& describe);

} // namespace r2rscope::cli
