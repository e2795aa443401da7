#include "cli/command.h"
#include "cli/messages.h"
#include "linux/perf/convert_recording.h"

#include <numeric>

namespace r2rscope::cli {
namespace {

using perf::Place;

void print_summary(const perf::NamingSummary& summary) {
  const uint64_t total = std::accumulate(summary.samples.begin(), summary.samples.end(), uint64_t{0});
  const uint64_t in_images = total - summary.count(Place::elsewhere) - summary.count(Place::jit_captured) -
                             summary.count(Place::jit_listed) - summary.count(Place::jit_not_listed) -
                             summary.count(Place::jit_without_map);
  print_message(concat("named ", summary.count(Place::named), " of the ", in_images, " samples in ReadyToRun code, of ",
                       total, " in all; images: ", summary.exported, " exported, ", summary.images - summary.exported,
                       " reused"));
  constexpr auto reasons = std::to_array<std::pair<Place, std::string_view>>({
      {Place::between_methods, "in an image, but in no method or thunk"},
      {Place::missing_image, "in images that are missing"},
      {Place::changed_image, "in images that have changed"},
      {Place::unreadable_image, "in images that cannot be read"},
      {Place::jit_captured, "in JIT code, named from a capture or the running process"},
      {Place::jit_listed, "in JIT code and stubs, which the process's perf map or jitdump names"},
      {Place::jit_not_listed,
       "in JIT code and stubs that /tmp/perf-PID.map does not list; it is not whole until the process ends"},
      {Place::jit_without_map,
       "in JIT code and stubs that nothing names; --capture names JIT code, and DOTNET_PerfMapEnabled=1 both"},
      {Place::elsewhere, "in other code, which is left to perf"},
  });
  for (const auto& [place, reason] : reasons) {
    if (summary.count(place) > 0) {
      print_message(concat("  ", summary.count(place), ' ', reason));
    }
  }
  for (const std::string& image : summary.without_unwinding) {
    print_message(image + ": has no room for unwind tables, so call chains end in it; record with -g instead");
  }
}

class PerfCommand final : public Command {
  Help help() const override {
    return {"perf",
            "A perf recording in which managed code has names, lines and unwind tables",
            {"-o named.data", "-i perf.data -o named.data --root /proc/1234/root"}};
  }

  std::vector<Option> options() override {
    return {
        {"-i,--input", "What `perf record` wrote (default: perf.data); - for standard input", &request_.input, "FILE"},
        {"-o,--output", "The recording to write, whole or not at all", &request_.output, "FILE", {}, true},
        {"--capture", "Names the JIT code of a process that has ended, with inline frames", &request_.captures, "FILE"},
        {"--root", "Where the recorded process's root folder, or a copy of its files, is now", &request_.root, "DIR"},
        {"--buildid-dir", "perf's build-id cache (default: as perf has it, usually ~/.debug)", &request_.cache, "DIR"},
        {"-j,--jobs", "Threads to use (default: one for each processor)", &request_.jobs, "N"},
    };
  }

  Exit run() override {
    ProgressLine progress(true);
    request_.progress = std::ref(progress);
    Diagnostics of_input;
    const std::optional<perf::NamingSummary> summary = perf::convert_recording(request_, of_input);
    for (const Diagnostic& diagnostic : of_input.list()) {
      print_message(concat(request_.input, ": ", diagnostic.message));
    }
    if (summary) {
      print_summary(*summary);
    }
    return of_input.empty() ? Exit::done : Exit::trouble;
  }

  perf::NamingRequest request_;
};

} // namespace

std::unique_ptr<Command> make_perf_command() { return std::make_unique<PerfCommand>(); }

} // namespace r2rscope::cli
