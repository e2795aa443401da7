#include "jit/recording.h"

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/folders.h"
#include "capture/runtime_events.h"

#include <algorithm>
#include <cstdlib>
#include <exception>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view listing_name = "listing.txt";
constexpr std::string_view trace_extension = ".nettrace";

class TemporaryFolder {
public:
  TemporaryFolder() {
    std::string name = fs::absolute(fs::temp_directory_path() / "r2rscope-XXXXXX");
    if (::mkdtemp(name.data()) == nullptr) {
      fail_system_call(Problem::output, concat("cannot make the folder ", Escaped{name}));
    }
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

private:
  fs::path path_;
};

void add_settings(RecordingOptions& options, const fs::path& folder) {
  auto& environment = options.launch.environment;
  environment.insert(environment.end(), {{"DOTNET_RichDebugInfo", "1"},
                                         {"DOTNET_EnableEventPipe", "1"},
                                         {"DOTNET_EventPipeConfig", std::string(runtime_event_config)},
                                         {"DOTNET_EventPipeOutputPath", folder / concat("{pid}", trace_extension)},
                                         // Or a program that is killed leaves an empty trace.
                                         {"DOTNET_EventPipeOutputStreaming", "1"},
                                         {"DOTNET_EventPipeRundown", "0"},
                                         {"DOTNET_EventPipeEnableStackwalk", "0"},
                                         {"DOTNET_JitDisasm", "*"},
                                         {"DOTNET_JitDisasmWithCodeBytes", "1"},
                                         {"DOTNET_JitDisasmDiffable", "0"},
                                         {"DOTNET_JitStdOutFile", folder / listing_name}});
  if (options.full_opts) {
    environment.insert(environment.end(), {{"DOTNET_TieredCompilation", "0"}, {"DOTNET_ReadyToRun", "0"}});
  }
}

MadeCapture capture_process(int process, const fs::path& folder, const CaptureOptions& options) {
  const std::vector<fs::path> files = entries_of(folder);
  const fs::path trace = folder / concat(process, trace_extension);
  const auto others = std::ranges::count_if(
      files, [&](const fs::path& file) { return file != trace && file.extension() == trace_extension; });
  if (std::ranges::count(files, trace) == 0) {
    fail(Problem::wrong_input,
         others > 0 ? "the command only started other .NET processes; run the program itself, or `exec` it in a script"
                    : "the command started no .NET runtime, or one whose diagnostics are turned off");
  }
  const bool has_listing = std::ranges::count(files, folder / listing_name) > 0;
  const InputFile listing = has_listing ? InputFile::open(folder / listing_name) : InputFile();
  MadeCapture capture = make_capture(process, InputFile::open(trace).bytes(), listing.bytes(), options);
  if (others > 0) {
    capture.gaps.push_back(concat("the command started other .NET processes (", others,
                                  "), which were not captured; in place of `dotnet run`, give `dotnet App.dll`"));
  }
  return capture;
}

} // namespace

int record_program(RecordingOptions options, const std::function<void(const MadeCapture&)>& save) {
  const TemporaryFolder folder;
  add_settings(options, folder.path());
  std::exception_ptr failure = std::make_exception_ptr(Error(Problem::input, "the program was killed"));
  const int status = run_traced(options.launch, [&](int process) {
    try {
      save(capture_process(process, folder.path(), options.capture));
      failure = nullptr;
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  });
  try {
    if (failure) {
      std::rethrow_exception(failure);
    }
  } catch (const Error& error) {
    fail(error.problem(), "nothing was captured: ", error.what(), " (its exit status was ", status, ')');
  }
  return status;
}

} // namespace r2rscope
