#include "analysis/startup/startup.h"
#include "cli/command.h"
#include "cli/document.h"
#include "cli/launch_options.h"
#include "linux/jit/capture_result.h"
#include "linux/jit/recording.h"
#include "report/startup_report.h"
#include "sources/capture/captured_code.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace r2rscope::cli {

namespace {

uint64_t read_nanoseconds(const std::string& typed) {
  constexpr double longest = 1e9;
  constexpr double in_millisecond = 1e6;
  constexpr double in_second = 1e9;
  char* end = nullptr;
  const double number = std::strtod(typed.c_str(), &end);
  std::string_view unit = end;
  unit.remove_prefix(unit.starts_with(' ') ? 1 : 0);
  const bool is_in_range = number >= 0 && number < longest;
  if (end == typed.c_str() || !is_in_range || (!unit.empty() && unit != "ms" && unit != "s")) {
    fail(Problem::usage, "--max-time takes milliseconds, as in 250, 250ms or 0.25s, not '", typed, '\'');
  }
  return static_cast<uint64_t>(std::llround(number * (unit == "s" ? in_second : in_millisecond)));
}

class StartupCommand final : public Command {
  Help help() const override {
    return {"startup",
            "What the JIT compiled at start-up, what that cost, why, and what to change",
            {"-- dotnet App.dll", "--duration 5 --save app.capture -- dotnet App.dll", "app.capture --top 30",
             "--max-methods 500 --max-time 2s --format markdown -o startup.md -- dotnet App.dll"}};
  }

  bool takes_verbatim(std::span<char* const> arguments) override {
    has_dashes_ = std::ranges::count(arguments, std::string_view("--")) > 0;
    return false;
  }

  std::vector<Option> options() override {
    document_.formats.emplace_back("markdown");
    std::vector<Option> options{
        {"COMMAND", "The program and its arguments, after --; or a capture", &launch_.command, "", {}, true},
        launch_.duration_option(),
        launch_.process_option(),
        {"--save", "Also write a capture, for `export --as mibc` and the other commands", &saved_, "CAPTURE"},
        {"--max-methods", "Exit with 1 if more bodies than this delay start-up", &max_methods_, "N"},
        {"--max-time", "Exit with 1 if they take longer than this to compile (250ms, 1.5s)", &max_time_, "TIME"},
        {"--top", "Assemblies and generic definitions to show, or all (default: 10, and all in JSON)", &top_, "N"},
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    read_limits();
    rows_ = read_top(top_.empty() ? default_top() : top_);
    if (launch_.command.size() > 1 || has_dashes_) {
      return run_command();
    }
    if (!(saved_ + launch_.duration + launch_.process).empty()) {
      fail(Problem::usage, "--save, --duration and --process are for a command; to run ", launch_.command.front(),
           ", put -- before it");
    }
    return write_document(document_, launch_.command, [&](Sink& sink, Diagnostics& diagnostics) {
      const InputFile file = InputFile::open(launch_.command.front());
      if (!Capture::has_signature(file.bytes())) {
        fail(Problem::wrong_input, launch_.command.front(), " is no capture; to run it, put -- before it");
      }
      return report(sink, CapturedCode::open(file, {}, diagnostics)->records(), diagnostics);
    });
  }

  bool is(std::string_view format) const { return document_.format == format; }
  const char* default_top() const { return is("json") ? "all" : "10"; }

  void read_limits() {
    if (!max_methods_.empty()) {
      limits_.methods = read_count("--max-methods", max_methods_.back());
    }
    if (!max_time_.empty()) {
      limits_.nanoseconds = read_nanoseconds(max_time_.back());
    }
  }

  Exit run_command() {
    RecordingOptions options{.launch = launch_.read(), .lists_code = false};
    check_outputs(options.launch, document_.output, saved_);
    options.launch.prints_to_stderr = !is("text") && document_.is_on_standard_output();
    CaptureResult result(saved_, {});
    const Recording recording = record_program(
        options, [&](const MadeCapture& capture) { result.take(capture, {.assemblies = capture.assemblies}); });
    print_choice(recording.taken, recording.candidates);
    return write_document(document_, {}, [&](Sink& sink, Diagnostics& diagnostics) {
      // A program that fails early compiles little, and must not pass a gate for it.
      if (recording.status != 0 && !recording.taken.asked_to_end) {
        diagnostics.add(Problem::input, concat("the command failed, with exit status ", recording.status));
      }
      return report(sink, as_capture(result.code())->records(), diagnostics);
    });
  }

  Exit report(Sink& sink, const Capture& capture, Diagnostics& diagnostics) const {
    const Startup startup(capture, diagnostics);
    const std::vector<std::string> failures = limits_.failures(startup);
    const StartupView view{&startup, rows_, failures};
    if (is("json")) {
      describe_startup(sink, view);
    } else {
      is("text") ? describe_startup_tables(sink, view) : print_startup_markdown(sink, view);
    }
    sink.flush();
    if (startup.run.was_listed) {
      print_message(
          "under `jit` the JIT also writes a listing, so these times are too long; `startup --` has true ones");
    }
    if (startup.run.is_incomplete) {
      print_message("the runtime did not shut down, or dropped events, so the last bodies may be missing");
    }
    std::ranges::for_each(failures, print_message);
    return failures.empty() ? Exit::done : Exit::finding;
  }

  LaunchOptions launch_;
  bool has_dashes_ = false;
  std::string saved_;
  /// Lists, so that an empty value is refused and not taken for no limit.
  std::vector<std::string> max_methods_;
  std::vector<std::string> max_time_;
  StartupLimits limits_;
  std::string top_;
  size_t rows_ = 0;
  DocumentArguments document_;
};

} // namespace

std::unique_ptr<Command> make_startup_command() { return std::make_unique<StartupCommand>(); }

} // namespace r2rscope::cli
