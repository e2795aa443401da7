#include "cli/command.h"
#include "cli/messages.h"
#include "linux/jit/record_to_file.h"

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

class JitCommand final : public Command {
  Help help() const override {
    return {"jit",
            "Runs a .NET program and saves its JIT-compiled code",
            {"-o app.capture -- dotnet App.dll", "-o app.capture --full-opts --methods 'Demo.*' -- dotnet App.dll",
             "-o app.capture --duration 60 -- dotnet App.dll"}};
  }

  std::vector<Option> options() override {
    return {
        {"COMMAND", "The program and its arguments, after --", &request_.options.launch.command, "", {}, true},
        {"-o,--output", "The capture to write", &request_.output, "FILE", {}, true},
        {"--methods", "Keep only the methods that match, as disasm would", &request_.options.capture.methods.pattern,
         "PATTERN"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature",
         &request_.options.capture.methods.is_regex},
        {"--full-opts", "Turn tiering and ReadyToRun off: one optimised body for each method",
         &request_.options.full_opts},
        {"--duration", "End the program with SIGTERM after this long", &duration_, "SECONDS"},
        {"--derive-calls", "Find inlined calls in the IL, as .NET 10 needs, on any runtime",
         &request_.options.capture.derives_calls},
    };
  }

  Exit run() override {
    if (!duration_.empty()) {
      request_.options.launch.duration = read_duration(duration_);
    }
    const int status = record_to_file(request_, [&](const MadeCapture& capture) { announce(capture); });
    return Exit{static_cast<uint8_t>(status)};
  }

  void announce(const MadeCapture& capture) const {
    print_message(concat("saved ", capture.bodies, capture.bodies == 1 ? " body in " : " bodies in ", request_.output));
    for (const std::string& gap : capture.gaps) {
      print_message("  " + gap);
    }
  }

  RecordingRequest request_;
  std::string duration_;
};

} // namespace

std::unique_ptr<Command> make_jit_command() { return std::make_unique<JitCommand>(); }

} // namespace r2rscope::cli
