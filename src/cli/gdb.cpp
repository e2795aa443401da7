#include "base/escape.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "linux/gdb/session.h"
#include "os/environment.h"
#include "os/path.h"
#include "os/posix/descriptor.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

namespace r2rscope::cli {
namespace {

CompanionStore debugger_store() {
  const std::string_view chosen = environment("R2RSCOPE_STORE");
  return {chosen.empty() ? CompanionStore::default_folder() : chosen, CompanionStore::Reader::debugger, 0};
}

/// The script's end of this conversation is described at its top.
class ScriptLink {
public:
  static void serve(const std::string& root) {
    GdbSession session({read_memory, read_register, run_command}, {root, debugger_store()});
    for (std::string line; std::getline(std::cin, line); std::cout << "done\n" << std::flush) {
      std::istringstream words(line);
      std::string request;
      uint64_t address = 0;
      unsigned level = 0;
      words >> request >> address >> level;
      request == "refresh" ? refresh(session) : unwind(session, address, level);
    }
  }

private:
  static void refresh(GdbSession& session) {
    Diagnostics diagnostics;
    for (const LoadedImage& image : session.refresh(diagnostics)) {
      std::cout << "load " << image.base << ' ' << text_of(image.companion) << '\n';
    }
    for (const auto& [start, end] : session.take_unwritable_code()) {
      std::cout << concat("unwritable ", Hex{start, 16}, ' ', Hex{end, 16}, '\n');
    }
    for (const Diagnostic& diagnostic : diagnostics.list()) {
      std::cout << concat("say ", Escaped{diagnostic.message}, '\n');
    }
  }

  static void unwind(GdbSession& session, uint64_t address, unsigned level) {
    if (const std::optional<CallerFrame> caller = session.unwind(address, level == 0)) {
      std::cout << "frame " << caller->frame_address << ' ' << caller->function << '\n';
      for (const auto& [name, value] : caller->registers) {
        std::cout << "saved " << name << ' ' << value << '\n';
      }
    }
  }

  static std::vector<uint8_t> ask(const std::string& question) {
    size_t size = 0;
    std::cout << question << '\n' << std::flush;
    (std::cin >> size).ignore();
    std::string answer(size, '\0');
    std::cin.read(answer.data(), static_cast<std::streamsize>(size));
    return {answer.begin(), answer.end()};
  }

  static std::vector<uint8_t> read_memory(uint64_t address, size_t size) {
    if (std::vector<uint8_t> bytes = ask(concat("memory ", address, ' ', size)); !bytes.empty()) {
      return bytes;
    }
    // gdb gives all or nothing, and the last page may not be mapped.
    const uint64_t last_page = (address + size - 1) & ~uint64_t{0xfff};
    return last_page > address ? ask(concat("memory ", address, ' ', last_page - address)) : std::vector<uint8_t>();
  }

  static std::optional<uint64_t> read_register(std::string_view name) {
    const std::vector<uint8_t> bytes = ask(concat("register ", name));
    return bytes.empty() ? std::nullopt : std::optional(Bytes(bytes).read<uint64_t>(0));
  }

  static std::string run_command(std::string_view command) {
    return std::string(Bytes(ask(concat("run ", command))).chars());
  }
};

class GdbCommand final : public Command {
  Help help() const override {
    return {"gdb",
            "gdb, with precompiled code named and unwound; other arguments are gdb's",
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
      ScriptLink::serve(served_root_);
    } else {
      start_gdb();
    }
    return Exit::done;
  }

  [[noreturn]] void start_gdb() const {
    // No method is known until its image is loaded, so a breakpoint must be able to wait.
    std::vector<std::string> words{"gdb",
                                   "-ix",
                                   debugger_store().put("r2rscope_gdb.py", gdb_script()),
                                   "-iex",
                                   "set r2rscope-program " + text_of(own_program()),
                                   "-iex",
                                   "set breakpoint pending on"};
    words.insert(words.end(), arguments_.begin(), arguments_.end());
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    ::execvp(pointers.front(), pointers.data());
    fail_system_call(Problem::input, "cannot start gdb");
  }

  std::vector<std::string> arguments_;
  bool prints_script_ = false;
  std::string served_root_;
};

class LocateCommand final : public Command {
  Help help() const override {
    return {"locate",
            "The commands that give lldb the images of a process or core dump",
            {"--pid 1234 > images.lldb", "--core core.1234 > images.lldb"}};
  }

  std::vector<Option> options() override {
    return {
        {"-p,--pid", "A running process", &pid_, "PID"},
        {"-c,--core", "A core dump, from the kernel, gcore or createdump", &core_, "FILE"},
        {"--root", "Where the process's root folder, or a copy of its files, is now", &root_, "DIR"},
    };
  }

  Exit run() override {
    if ((pid_ == 0) == core_.empty()) {
      fail(Problem::usage, "give either --pid or --core");
    }
    const std::string input = pid_ != 0 ? concat("/proc/", pid_, "/maps") : core_;
    Diagnostics diagnostics;
    std::vector<LoadedImage> images;
    diagnostics.attempt([&] { images = find_images(InputFile::open(input), diagnostics); });
    Text commands;
    for (const LoadedImage& image : images) {
      const std::string path = concat('\'', text_of(image.companion), '\'');
      commands << "target modules add " << path << "\ntarget modules load --file " << path << " --slide "
               << Hex{image.base} << '\n';
    }
    OutputFile().write(commands.view());
    for (const Diagnostic& diagnostic : diagnostics.list()) {
      print_message(concat(input, ": ", diagnostic.message));
    }
    if (images.empty() && diagnostics.empty()) {
      print_message(input + ": maps no ReadyToRun image");
      return Exit::finding;
    }
    return diagnostics.empty() ? Exit::done : Exit::trouble;
  }

  std::vector<LoadedImage> find_images(const InputFile& input, Diagnostics& diagnostics) const {
    if (pid_ != 0) {
      // The kernel marks the name of a file that was replaced, so there is no need to compare headers.
      return ProcessImages(root_.empty() ? concat("/proc/", pid_, "/root") : root_, debugger_store())
          .find_new(
              parse_mappings(input.bytes().chars()), [](uint64_t, size_t) { return std::vector<uint8_t>(); },
              diagnostics);
    }
    const CoreFile core(input);
    return ProcessImages(root_, debugger_store())
        .find_new(core.mappings(), std::bind_front(&CoreFile::read, &core), diagnostics);
  }

  unsigned pid_ = 0;
  std::string core_;
  std::string root_;
};

} // namespace

std::unique_ptr<Command> make_gdb_command() { return std::make_unique<GdbCommand>(); }
std::unique_ptr<Command> make_locate_command() { return std::make_unique<LocateCommand>(); }

} // namespace r2rscope::cli
