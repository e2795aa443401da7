#include "analysis/search/name_pattern.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "linux/jit/recording.h"
#include "os/output_file.h"
#include "sources/input/write_guards.h"

#include <algorithm>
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
        {"COMMAND", "The program and its arguments, after --", &options_.launch.command, "", {}, true},
        {"-o,--output", "The capture to write", &output_, "FILE", {}, true},
        {"--methods", "Keep only the methods that match, as disasm would", &options_.capture.methods.pattern,
         "PATTERN"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature",
         &options_.capture.methods.is_regex},
        {"--full-opts", "Turn tiering and ReadyToRun off: one optimised body for each method", &options_.full_opts},
        {"--duration", "End the program with SIGTERM after this long", &duration_, "SECONDS"},
        {"--derive-calls", "Find inlined calls in the IL, as .NET 10 needs, on any runtime",
         &options_.capture.derives_calls},
    };
  }

  Exit run() override {
    if (!duration_.empty()) {
      options_.launch.duration = read_duration(duration_);
    }
    // A bad pattern or path should be known before the program has run for an hour.
    if (const MethodQuery& query = options_.capture.methods; query.is_regex) {
      static_cast<void>(NameRegex(query.pattern));
    }
    std::ranges::for_each(options_.launch.command, protect_input);
    open_output();
    if (file_->is_standard_output()) {
      fail(Problem::usage, "standard output is the program's, so -o must name a file");
    }
    // The program should not come across our temporary file. A pipe stays open, or its reader would give up.
    if (file_->can_seek()) {
      file_.reset();
    }
    return Exit{static_cast<uint8_t>(record_program(options_, [&](const MadeCapture& capture) { save(capture); }))};
  }

  void open_output() { file_.emplace(output_, spare_dotnet_files_but_captures).keep_private(); }

  void save(const MadeCapture& capture) {
    if (capture.bodies == 0) {
      fail(Problem::wrong_input, "the JIT compiled no such method; --full-opts makes it compile precompiled ones too");
    }
    if (!file_) {
      open_output();
    }
    file_->write(Bytes(capture.file).chars());
    file_->commit();
    print_message(concat("saved ", capture.bodies, capture.bodies == 1 ? " body in " : " bodies in ", output_));
    for (const std::string& gap : capture.gaps) {
      print_message("  " + gap);
    }
  }

  RecordingOptions options_;
  std::string output_;
  std::optional<OutputFile> file_;
  std::string duration_;
};

} // namespace

std::unique_ptr<Command> make_jit_command() { return std::make_unique<JitCommand>(); }

} // namespace r2rscope::cli
