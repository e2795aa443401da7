#include "cli/command.h"
#include "cli/launch_options.h"
#include "cli/messages.h"
#include "linux/jit/record_to_file.h"

#include <cstdlib>

namespace r2rscope::cli {
namespace {

class JitCommand final : public Command {
  Help help() const override {
    return {"jit",
            "Runs a .NET program and saves its JIT-compiled code",
            {"-o app.capture -- dotnet App.dll", "-o app.capture --full-opts --methods 'Demo.*' -- dotnet App.dll",
             "-o app.capture --duration 60 -- dotnet App.dll"}};
  }

  std::vector<Option> options() override {
    return {
        {"COMMAND", "The program and its arguments, after --", &launch_.command, "", {}, true},
        {"-o,--output", "The capture to write", &request_.output, "FILE", {}, true},
        {"--methods", "Keep only the methods that match, as disasm would", &request_.options.capture.methods.pattern,
         "PATTERN"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature",
         &request_.options.capture.methods.is_regex},
        {"--full-opts", "Turn tiering and ReadyToRun off: one optimised body for each method",
         &request_.options.full_opts},
        launch_.process_option(),
        launch_.duration_option(),
        {"--derive-calls", "Find inlined calls in the IL, as .NET 10 needs, on any runtime",
         &request_.options.capture.derives_calls},
    };
  }

  Exit run() override {
    request_.options.launch = launch_.read();
    const Recording recording = record_to_file(request_, [&](const MadeCapture& capture) { announce(capture); });
    print_choice(recording.taken, recording.candidates);
    return Exit{static_cast<uint8_t>(recording.status)};
  }

  void announce(const MadeCapture& capture) const {
    print_message(concat("saved ", capture.bodies, capture.bodies == 1 ? " body in " : " bodies in ", request_.output));
    for (const std::string& gap : capture.gaps) {
      print_message("  " + gap);
    }
  }

  RecordingRequest request_;
  LaunchOptions launch_;
};

} // namespace

std::unique_ptr<Command> make_jit_command() { return std::make_unique<JitCommand>(); }

} // namespace r2rscope::cli
