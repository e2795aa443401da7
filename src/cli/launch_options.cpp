#include "cli/launch_options.h"

#include "cli/messages.h"
#include "os/files.h"
#include "os/output_file.h"
#include "sources/input/write_guards.h"

#include <algorithm>
#include <cstdlib>

namespace r2rscope::cli {

namespace {

std::chrono::milliseconds read_duration(const std::string& typed) {
  constexpr double longest = 1e9;
  char* unit = nullptr;
  const double seconds = std::strtod(typed.c_str(), &unit);
  const bool is_in_range = seconds > 0 && seconds < longest;
  if (!is_in_range || (*unit != '\0' && std::string_view(unit) != "s")) {
    fail(Problem::usage, "--duration takes a number of seconds above 0, not '", typed, '\'');
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

} // namespace

Launch LaunchOptions::read() const {
  return {command, process, duration.empty() ? std::nullopt : std::optional(read_duration(duration))};
}

void check_outputs(const Launch& launch, const std::string& report, const std::string& saved) {
  std::ranges::for_each(launch.command, protect_input);
  if (!saved.empty() && (saved == "-" || resolved_path(saved) == resolved_path(report))) {
    fail(Problem::usage, "--save must name a file, and another than the report's");
  }
  for (const auto& [path, guard] :
       {std::pair(saved, &spare_dotnet_files_but_captures), std::pair(report, &spare_dotnet_files)}) {
    // A pipe's reader would give up once we had closed it.
    if (!path_exists(path) || is_plain_file(path) || is_folder(path)) {
      const OutputFile trial(path, guard);
    }
  }
}

void print_choice(const Program& taken, std::span<const Program> candidates) {
  constexpr size_t most_lines = 20;
  if (candidates.size() < (taken.is_runner ? 1 : 2)) {
    return;
  }
  print_message(concat("took ", taken.number == 0 ? taken.label : concat("program ", taken.number),
                       "; --process with a number, or a part of a command line, picks another"));
  for (const Program& each : candidates.first(std::min(candidates.size(), most_lines))) {
    print_message(concat(each.process == taken.process ? "* " : "  ", each.number, "  ", each.label));
  }
  if (candidates.size() > most_lines) {
    print_message(concat("  and ", candidates.size() - most_lines, " more"));
  }
}

} // namespace r2rscope::cli
