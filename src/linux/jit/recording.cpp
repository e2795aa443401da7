#include "linux/jit/recording.h"

#include "base/escape.h"
#include "formats/nettrace/runtime_events.h"
#include "linux/jit/tracee.h"
#include "linux/process/live_process.h"
#include "os/files.h"
#include "os/input_file.h"
#include "os/output_file.h"
#include "sources/input/identity.h"

#include <exception>
#include <filesystem>
#include <set>

namespace r2rscope {

namespace {

namespace fs = std::filesystem;

/// The runtime writes its trace every tenth of a second, and not as a signal kills it.
constexpr std::chrono::milliseconds flush_time{300};

/// The runtime says nothing when it cannot write.
void require_room(const fs::path& folder) {
  // The runtime writes blocks of up to 100 KB.
  constexpr size_t probe_size = size_t{1} << 18;
  try {
    OutputFile(folder / "probe", nullptr).write(std::string(probe_size, '\n'));
  } catch (const Error&) {
    fail(Problem::output, "the temporary folder ", Escaped{folder.parent_path().native()},
         " is full, so the runtime cannot write its trace; set TMPDIR to another");
  }
}

fs::path trace_of(const Program& program) { return fs::path(program.jit_output).replace_extension("nettrace"); }

std::vector<Setting> settings_for(const Program& program, const RecordingOptions& options) {
  std::vector<Setting> settings{{"DOTNET_RichDebugInfo", "1"},
                                {"DOTNET_EnableEventPipe", "1"},
                                {"DOTNET_EventPipeConfig", std::string(runtime_event_config)},
                                {"DOTNET_EventPipeOutputPath", trace_of(program)},
                                // Or a program that is killed leaves an empty trace.
                                {"DOTNET_EventPipeOutputStreaming", "1"},
                                {"DOTNET_EventPipeRundown", "0"},
                                {"DOTNET_EventPipeEnableStackwalk", "0"}};
  if (options.lists_code) {
    settings.insert(
        settings.end(),
        {{"DOTNET_JitDisasm", "*"}, {"DOTNET_JitDisasmWithCodeBytes", "1"}, {"DOTNET_JitDisasmDiffable", "0"}});
  }
  if (options.full_opts) {
    settings.insert(settings.end(), {{"DOTNET_TieredCompilation", "0"}, {"DOTNET_ReadyToRun", "0"}});
  }
  return settings;
}

OpenOptions files_mapped_by(int process) {
  OpenOptions options;
  succeeds([&] {
    std::set<std::filesystem::path> files;
    for (const ProcessMapping& each :
         parse_mappings(InputFile::open(concat("/proc/", process, "/maps")).bytes().chars())) {
      files.insert(each.path);
    }
    options.references.assign(files.begin(), files.end());
    const InputFile program = InputFile::open(resolved_path(concat("/proc/", process, "/exe")));
    if (std::optional<BundleManifest> manifest = identify(program.bytes(), Diagnostics::unreported()).bundle) {
      options.bundle = std::make_shared<const Bundle>(Bundle{program, std::move(*manifest)});
    }
  });
  return options;
}

StartupFacts facts_of(const Program& program, const RecordingOptions& options) {
  StartupFacts facts{files_mapped_by(program.process), read_strings(concat("/proc/", program.process, "/environ"))};
  if (options.full_opts) {
    facts.environment.emplace_back("DOTNET_ReadyToRun=0");
  }
  if (program.asked_to_end) {
    facts.asked_to_end = std::chrono::nanoseconds(program.asked_to_end->time_since_epoch()).count();
  }
  facts.was_listed = options.lists_code;
  return facts;
}

MadeCapture capture_program(const Program& program, const RecordingOptions& options) {
  require_room(program.jit_output.parent_path());
  if (!fs::exists(trace_of(program))) {
    fail(Problem::wrong_input, "the command started no .NET runtime, or one whose diagnostics are turned off");
  }
  const InputFile listing =
      options.lists_code && fs::exists(program.jit_output) ? InputFile::open(program.jit_output) : InputFile();
  return make_capture(program.process, InputFile::open(trace_of(program)).bytes(), listing.bytes(),
                      facts_of(program, options), options.capture);
}

/// Takes the first program to end whose capture can be saved.
class Recorder final : public ProgramObserver {
public:
  Recorder(const RecordingOptions& options, const SaveCapture& save) : options_(options), save_(save) {}

  std::optional<std::vector<Setting>> on_start(const Program& program) override {
    if (!program.is_runner) {
      recording_.candidates.push_back(program);
    }
    return is_saved_ ? std::nullopt : std::optional(settings_for(program, options_));
  }

  void on_end(const Program& program) override {
    try {
      if (!is_saved_) {
        save_(capture_program(program, options_));
        recording_.taken = program;
        is_saved_ = true;
      }
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    std::error_code ignored;
    fs::remove(trace_of(program), ignored);
    fs::remove(program.jit_output, ignored);
  }

  Recording finish(int status) {
    try {
      if (!is_saved_) {
        explain_failure();
      }
    } catch (const Error& error) {
      fail(error.problem(), "nothing was captured: ", error.what(), " (its exit status was ", status, ')');
    }
    recording_.status = status;
    return std::move(recording_);
  }

private:
  [[noreturn]] void explain_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (!recording_.candidates.empty()) {
      fail(Problem::input, "the program was killed");
    }
    fail_for_no_program(options_.launch);
  }

  const RecordingOptions& options_;
  const SaveCapture& save_;
  Recording recording_;
  std::exception_ptr failure_;
  bool is_saved_ = false;
};

} // namespace

Recording record_program(RecordingOptions options, const SaveCapture& save) {
  const TemporaryFolder folder;
  require_room(folder.path());
  options.launch.last_moments = flush_time;
  Recorder recorder(options, save);
  return recorder.finish(run_traced(options.launch, folder, recorder));
}

} // namespace r2rscope
