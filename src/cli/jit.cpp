#include "analysis/search/tier_advice.h"
#include "cli/command.h"
#include "cli/document.h"
#include "cli/launch_options.h"
#include "cli/messages.h"
#include "linux/jit/capture_result.h"
#include "linux/jit/recording.h"
#include "linux/jit/snapshot.h"
#include "report/method_reports.h"

#include <algorithm>

namespace r2rscope::cli {

namespace {

class JitCommand final : public Command {
  Help help() const override {
    return {"jit",
            "Shows or saves the JIT-compiled code of a .NET program or a dump",
            {"--methods K.Score -- dotnet run -c Release app.cs", "-o app.capture -- dotnet App.dll",
             "-o app.capture --full-opts --methods 'Demo.*' -- dotnet App.dll",
             "-o app.capture --duration 60 -- dotnet App.dll", "-o app.capture -p 1234",
             "-o app.capture --core core.1234"}};
  }

  std::vector<Option> options() override {
    return {
        {"COMMAND", "The program and its arguments, after --", &launch_.command},
        {"-p,--pid", "In place of a command: take what this running process holds now", &snapshot_.process, "PID"},
        {"--core", "The same of a dump, from createdump, gcore or the kernel", &snapshot_.core, "FILE"},
        {"--root", "Where a copy of the dumped process's root folder is", &snapshot_.root, "DIR"},
        {"-o,--output", "The capture to write; without it, the methods are listed", &output_, "FILE"},
        {"--methods", "Take only the methods that match, as disasm would", &options_.capture.methods.pattern,
         "PATTERN"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature",
         &options_.capture.methods.is_regex},
        {"--tier", "Take each method's best body (default without -o), all, or those of a tier such as Tier1", &tier_,
         "TIER"},
        {"--il", "Without -o, list the IL as well as the source", &listing_.il},
        {"--full-opts", "Turn tiering and ReadyToRun off: one optimised body for each method", &options_.full_opts},
        launch_.process_option(),
        launch_.duration_option(),
        {"--derive-calls", "Find inlined calls in the IL, as .NET 10 needs, on any runtime",
         &options_.capture.derives_calls},
    };
  }

  Exit run() override {
    check_subject();
    if (output_.empty() && options_.capture.methods.empty()) {
      fail(Problem::usage, "give --methods PATTERN to list methods, or -o FILE to save a capture");
    }
    options_.capture.tier = TierChoice::parse(tier_.empty() ? default_tier() : tier_);
    std::ranges::for_each(launch_.command, protect_input);
    protect_input(snapshot_.core);
    CaptureResult result(output_, options_.capture.methods);
    const int status = snapshot_.is_given() ? take_snapshot(result) : record(result);
    if (output_.empty()) {
      list(result.code());
    }
    if (!options_.capture.methods.empty() && options_.capture.tier.name.empty()) {
      std::ranges::for_each(advise_on_tiers(result.code()), print_message);
    }
    return Exit{static_cast<uint8_t>(status)};
  }

  const char* default_tier() const { return output_.empty() ? "best" : "all"; }

  void check_subject() const {
    if (std::ranges::count(std::array{!launch_.command.empty(), snapshot_.process != 0, !snapshot_.core.empty()},
                           true) != 1) {
      fail(Problem::usage, "give one of: a command after --, -p PID, or --core FILE");
    }
    if (snapshot_.is_given() && (options_.full_opts || !launch_.duration.empty() || !launch_.process.empty())) {
      fail(Problem::usage, "--full-opts, --duration and --process are for a command that jit runs");
    }
    if (!snapshot_.root.empty() && snapshot_.core.empty()) {
      fail(Problem::usage, "--root goes with --core");
    }
  }

  int take_snapshot(CaptureResult& result) const {
    take(result, capture_snapshot(snapshot_, options_.capture));
    return 0;
  }

  int record(CaptureResult& result) {
    options_.launch = launch_.read();
    const Recording recording = record_program(options_, [&](const MadeCapture& capture) { take(result, capture); });
    print_choice(recording.taken, recording.candidates);
    return recording.status;
  }

  void take(CaptureResult& result, const MadeCapture& capture) const {
    result.take(capture, {.assemblies = capture.assemblies});
    if (!output_.empty()) {
      print_message(concat("saved ", capture.bodies, capture.bodies == 1 ? " body in " : " bodies in ", output_));
    }
    for (const std::string& gap : capture.gaps) {
      print_message(concat(output_.empty() ? "" : "  ", gap));
    }
  }

  /// The exit status stays the program's, even if some source cannot be shown.
  void list(const CodeSource& code) {
    listing_.source = true;
    DocumentArguments document;
    write_document(document, {}, [&](Sink& sink, Diagnostics& diagnostics) {
      describe_listings(sink, {{{&code, {}, find_methods(code, {}, diagnostics)}}}, listing_, diagnostics);
      return Exit::done;
    });
  }

  RecordingOptions options_;
  LaunchOptions launch_;
  SnapshotRequest snapshot_;
  std::string output_;
  std::string tier_;
  ListingOptions listing_;
};

} // namespace

std::unique_ptr<Command> make_jit_command() { return std::make_unique<JitCommand>(); }

} // namespace r2rscope::cli
