#include "linux/perf/convert_recording.h"

#include "formats/capture/capture.h"
#include "os/files.h"
#include "sources/input/write_guards.h"

#include <cstdio>

namespace r2rscope::perf {
namespace {

/// Where perf will look, which its configuration files can change.
std::filesystem::path perf_cache_folder() {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is constant.
  const std::unique_ptr<FILE, int (*)(FILE*)> answer(::popen("perf config buildid.dir 2>/dev/null", "r"), ::pclose);
  std::array<char, 4096> buffer{};
  const std::string_view line(buffer.data(), answer ? std::fread(buffer.data(), 1, buffer.size(), answer.get()) : 0);
  constexpr std::string_view key = "buildid.dir=";
  return line.starts_with(key) ? std::filesystem::path(line.substr(key.size(), line.find('\n') - key.size()))
                               : CompanionStore::default_folder();
}

} // namespace

std::optional<NamingSummary> convert_recording(const NamingRequest& request, Diagnostics& of_input) {
  // A stream is written in place, so `protect_input` would not stop it.
  if (is_same_file(request.input == "-" ? "/dev/stdin" : request.input,
                   request.output == "-" ? "/dev/stdout" : request.output)) {
    fail(Problem::usage, request.output, " is an input, and will not be overwritten");
  }
  if (!request.root.empty() && !is_folder(request.root)) {
    fail(Problem::usage, "--root ", request.root, ": there is no such folder");
  }
  if (request.output.empty()) {
    fail(Problem::usage, "-o needs a name");
  }
  NamingSources sources{request.root};
  for (const std::string& path : request.captures) {
    try {
      protect_input(path);
      sources.captures.push_back(InputFile::open(path));
      if (!Capture::has_signature(sources.captures.back().bytes())) {
        fail(Problem::wrong_input, "is not a capture made by `r2rscope jit`");
      }
    } catch (const Error& error) {
      fail(error.problem(), path, ": ", error.what());
    }
  }
  OutputFile output(request.output, spare_dotnet_files);
  // Stacks in a recording can hold secrets, so perf lets only its owner read one.
  output.keep_private();
  const CompanionStore store(request.cache.empty() ? perf_cache_folder() : std::filesystem::path(request.cache),
                             CompanionStore::Reader::profiler, request.jobs);
  std::optional<NamingSummary> result;
  of_input.attempt([&] {
    Recording recording(request.input, of_input);
    if (output.is_terminal() || (!recording.is_pipe_form() && !output.can_seek())) {
      fail(Problem::usage, "-o must name a file, unless both it and the recording are pipes");
    }
    NamingSummary summary = name_recording(recording, output, sources, store, request.progress, of_input);
    output.commit();
    result = std::move(summary);
  });
  return result;
}

} // namespace r2rscope::perf
