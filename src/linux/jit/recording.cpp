#include "linux/jit/recording.h"

#include "base/escape.h"
#include "formats/nettrace/runtime_events.h"
#include "os/output_file.h"
#include "os/posix/descriptor.h"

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

void add_settings(RecordingOptions& options, const fs::path& folder) {
  auto& environment = options.launch.settings;
  // The JIT is the last to read them, and opens its listing before the first method that it compiles can run.
  options.launch.has_read_settings = [listing = folder / listing_name] { return fs::exists(listing); };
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
  require_room(folder);
  const fs::path trace = folder / concat(process, trace_extension);
  if (!fs::exists(trace)) {
    fail(Problem::wrong_input,
         is_dotnet_host(process)
             ? "the command started no .NET runtime, or one whose diagnostics are turned off"
             : "the command is not a .NET program; if it starts one, run that itself, or `exec` it in a script");
  }
  const InputFile listing = fs::exists(folder / listing_name) ? InputFile::open(folder / listing_name) : InputFile();
  return make_capture(process, InputFile::open(trace).bytes(), listing.bytes(), options);
}

} // namespace

int record_program(RecordingOptions options, const std::function<void(const MadeCapture&)>& save) {
  const TemporaryFolder folder;
  require_room(folder.path());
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
