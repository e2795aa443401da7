#include "cli/command.h"
#include "cli/messages.h"
#include "linux/perf/naming.h"
#include "os/files.h"
#include "sources/input/write_guards.h"

#include <cstdio>
#include <numeric>

namespace r2rscope::cli {
namespace {

namespace fs = std::filesystem;

using perf::Place;

/// Where perf will look, which its configuration files can change.
fs::path perf_cache_folder() {
  // NOLINTNEXTLINE(cert-env33-c): the command is constant.
  const std::unique_ptr<FILE, int (*)(FILE*)> answer(::popen("perf config buildid.dir 2>/dev/null", "r"), ::pclose);
  std::array<char, 4096> buffer{};
  const std::string_view line(buffer.data(), answer ? std::fread(buffer.data(), 1, buffer.size(), answer.get()) : 0);
  constexpr std::string_view key = "buildid.dir=";
  return line.starts_with(key) ? fs::path(line.substr(key.size(), line.find('\n') - key.size()))
                               : CompanionStore::default_folder();
}

void print_summary(const perf::NamingSummary& summary) {
  const uint64_t total = std::accumulate(summary.samples.begin(), summary.samples.end(), uint64_t{0});
  const uint64_t in_images = total - summary.count(Place::elsewhere) - summary.count(Place::jit_listed) -
                             summary.count(Place::jit_not_listed) - summary.count(Place::jit_without_map);
  print_message(concat("named ", summary.count(Place::named), " of the ", in_images, " samples in ReadyToRun code, of ",
                       total, " in all; images: ", summary.exported, " exported, ", summary.images - summary.exported,
                       " reused"));
  constexpr auto reasons = std::to_array<std::pair<Place, std::string_view>>({
      {Place::between_methods, "in an image, but in no method or thunk"},
      {Place::missing_image, "in images that are missing"},
      {Place::changed_image, "in images that have changed"},
      {Place::unreadable_image, "in images that cannot be read"},
      {Place::jit_listed, "in JIT code and stubs, which the process's perf map or jitdump names"},
      {Place::jit_not_listed,
       "in JIT code and stubs that /tmp/perf-PID.map does not list; it is not whole until the process ends"},
      {Place::jit_without_map, "in JIT code and stubs, with no /tmp/perf-PID.map; DOTNET_PerfMapEnabled=1 writes one"},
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
            "A perf recording in which precompiled code has names, lines and unwind tables",
            {"-o named.data", "-i perf.data -o named.data --root /proc/1234/root"}};
  }

  std::vector<Option> options() override {
    return {
        {"-i,--input", "What `perf record` wrote (default: perf.data); - for standard input", &input_, "FILE"},
        {"-o,--output", "The recording to write, whole or not at all", &output_, "FILE", {}, true},
        {"--root", "Where the recorded process's root folder, or a copy of its files, is now", &root_, "DIR"},
        {"--buildid-dir", "perf's build-id cache (default: as perf has it, usually ~/.debug)", &cache_, "DIR"},
        {"-j,--jobs", "Threads to use (default: one for each processor)", &jobs_, "N"},
    };
  }

  Exit run() override {
    // A stream is written in place, so `protect_input` would not stop it.
    if (is_same_file(input_ == "-" ? "/dev/stdin" : input_, output_ == "-" ? "/dev/stdout" : output_)) {
      fail(Problem::usage, output_, " is an input, and will not be overwritten");
    }
    if (!root_.empty() && !is_folder(root_)) {
      fail(Problem::usage, "--root ", root_, ": there is no such folder");
    }
    if (output_.empty()) {
      fail(Problem::usage, "-o needs a name");
    }
    OutputFile output(output_, spare_dotnet_files);
    // Stacks in a recording can hold secrets, so perf lets only its owner read one.
    output.keep_private();
    const CompanionStore store(cache_.empty() ? perf_cache_folder() : fs::path(cache_),
                               CompanionStore::Reader::profiler, jobs_);
    Diagnostics of_input;
    std::optional<perf::NamingSummary> summary;
    of_input.attempt([&] { summary = convert(output, store, of_input); });
    for (const Diagnostic& diagnostic : of_input.list()) {
      print_message(concat(input_, ": ", diagnostic.message));
    }
    if (summary) {
      print_summary(*summary);
    }
    return of_input.empty() ? Exit::done : Exit::trouble;
  }

  perf::NamingSummary convert(OutputFile& output, const CompanionStore& store, Diagnostics& diagnostics) const {
    perf::Recording recording(input_, diagnostics);
    if (output.is_terminal() || (!recording.is_pipe_form() && !output.can_seek())) {
      fail(Problem::usage, "-o must name a file, unless both it and the recording are pipes");
    }
    ProgressLine progress(true);
    perf::NamingSummary summary =
        perf::name_recording(recording, output, root_, store, std::ref(progress), diagnostics);
    output.commit();
    return summary;
  }

  std::string input_ = "perf.data";
  std::string output_;
  std::string root_;
  std::string cache_;
  unsigned jobs_ = 0;
};

} // namespace

std::unique_ptr<Command> make_perf_command() { return std::make_unique<PerfCommand>(); }

} // namespace r2rscope::cli
