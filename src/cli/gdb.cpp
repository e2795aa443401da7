#include "cli/command.h"
#include "cli/messages.h"
#include "linux/gdb/locate_images.h"
#include "linux/gdb/script_link.h"
#include "linux/gdb/session.h"
#include "os/output_file.h"
#include "os/path.h"

#include <algorithm>

namespace r2rscope::cli {
namespace {

class GdbCommand final : public Command {
  Help help() const override {
    return {"gdb",
            "gdb, with managed code named and unwound; other arguments are gdb's",
            {"--args dotnet App.dll", "-p 1234", "/usr/bin/dotnet core.1234", "--print-script > ~/.r2rscope_gdb.py"}};
  }

  std::vector<Option> options() override {
    return {
        {"--print-script", "Print the script, for your own gdbinit to source", &prints_script_},
        {"--serve", "What the script runs: answers it about a process with this root folder", &served_root_, "ROOT"},
    };
  }

  bool takes_verbatim(std::span<char* const> arguments) override {
    constexpr auto ours = std::to_array<std::string_view>({"--print-script", "--serve", "--help", "-h"});
    if (!arguments.empty() && std::ranges::count(ours, arguments.front()) > 0) {
      return false;
    }
    arguments_.assign(arguments.begin(), arguments.end());
    return true;
  }

  Exit run() override {
    if (prints_script_) {
      OutputFile().write(gdb_script());
    } else if (!served_root_.empty()) {
      serve_gdb_script(served_root_);
    } else {
      become_gdb(arguments_);
    }
    return Exit::done;
  }

  std::vector<std::string> arguments_;
  bool prints_script_ = false;
  std::string served_root_;
};

class LocateCommand final : public Command {
  Help help() const override {
    return {"locate",
            "The commands that give lldb the managed code of a process or core dump",
            {"--pid 1234 > images.lldb", "--core core.1234 > images.lldb"}};
  }

  std::vector<Option> options() override {
    return {
        {"-p,--pid", "A running process", &request_.pid, "PID"},
        {"-c,--core", "A core dump, from the kernel, gcore or createdump", &request_.core, "FILE"},
        {"--root", "Where the process's root folder, or a copy of its files, is now", &request_.root, "DIR"},
    };
  }

  Exit run() override {
    if ((request_.pid == 0) == request_.core.empty()) {
      fail(Problem::usage, "give either --pid or --core");
    }
    const std::string input = request_.input();
    Diagnostics diagnostics;
    LocatedCode located;
    diagnostics.attempt([&] { located = locate_images(request_, diagnostics); });
    Text commands;
    for (const LoadedImage& image : located.images) {
      const std::string path = concat('\'', text_of(image.companion), '\'');
      commands << "target modules add " << path << "\ntarget modules load --file " << path << " --slide "
               << Hex{image.base} << '\n';
    }
    OutputFile().write(commands.view());
    for (const Diagnostic& diagnostic : diagnostics.list()) {
      print_message(concat(input, ": ", diagnostic.message));
    }
    for (const std::string& gap : located.gaps) {
      print_message(concat(input, ": ", gap));
    }
    if (located.images.empty() && diagnostics.empty()) {
      print_message(input + ": maps no ReadyToRun image");
      return Exit::finding;
    }
    return diagnostics.empty() ? Exit::done : Exit::trouble;
  }

  LocateRequest request_;
};

} // namespace

std::unique_ptr<Command> make_gdb_command() { return std::make_unique<GdbCommand>(); }
std::unique_ptr<Command> make_locate_command() { return std::make_unique<LocateCommand>(); }

} // namespace r2rscope::cli
